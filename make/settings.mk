DUCKDB_VERSION := 2.0.1
GOLANGCI_VERSION := v2.15.0
SEAWEEDFS_VERSION := 4.18
QEMU_VERSION := 10.2.2
PLATFORMS := linux_amd64 linux_arm64

# These may be set on the command line.
GO ?= go
PYTHON ?= python3
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/duckdb-paimon-go
JOBS ?= $(shell nproc)
DIST ?= dist
FUZZTIME ?= 5m
WEED ?= $(CACHE)/seaweedfs-$(SEAWEEDFS_VERSION)/bin/weed
# `make clean; make STRIP=` keeps the symbols that profilers and debuggers need.
STRIP ?= -s
# Property tests draw the same cases in every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

comma := ,
require = $(if $(shell command -v $(firstword $(1))),,$(error $(2) is needed, but `$(firstword $(1))` was not found))
ifneq ($(MAKECMDGOALS),clean)
$(call require,$(GO),Go 1.26 or later)
$(call require,$(CXX),A C++17 compiler)
$(call require,$(PYTHON),Python 3.11 or later)
# DuckDB's name for the system and the processor. All else that depends on them follows from it.
PLATFORM := $(shell $(GO) env GOOS)_$(shell $(GO) env GOARCH)
ifeq ($(filter $(PLATFORM),$(PLATFORMS)),)
$(error The extension is for Linux on x86-64 or arm64, but Go builds for $(PLATFORM) here)
endif
ifeq ($(shell getconf GNU_LIBC_VERSION 2> /dev/null),)
$(error The extension needs a Linux with glibc, and this one has another C library, such as Alpine's musl)
endif
endif

# make/portable.mk gives each of its builds another folder.
BUILD := build
EXTENSION := $(BUILD)/paimon.duckdb_extension
LICENSES := $(BUILD)/THIRD_PARTY_LICENSES.txt
DUCKDB := build/duckdb -unsigned -cmd "LOAD '$(EXTENSION)'"
# Takes a platform and the folder of its build.
sign = $(PYTHON) scripts/repository.py --key '$(KEY)' --duckdb $(DUCKDB_VERSION) --platform $(1) \
	--licenses $(2)/$(notdir $(LICENSES)) $(2)/$(notdir $(EXTENSION)) '$(DIST)/repository'
MADE = $(if $(KEY),and the signed repository in $(DIST),in $(DIST). KEY=private.pem adds a signed repository)
WHEEL = $(PYTHON) -m pip wheel --quiet --disable-pip-version-check --no-deps
CONDA_CREATE = micromamba create --quiet --yes --override-channels -c conda-forge

# The core must be position-independent. With tests and tools so too, Go compiles each package only once.
PIE = CGO_ENABLED=1 GOFLAGS='$(shell $(GO) env GOFLAGS) -buildmode=pie'
GO_TEST = $(PIE) $(GO) test -vet=off -timeout 20m

GO_FOLDERS := bridge index paimon sql textsearch vectorsearch
GO_SOURCES := go.mod go.sum $(sort $(shell find $(GO_FOLDERS) -path '*/testdata' -prune -o -path sql/test -prune -o \
	-type f -regex '.*\.\(go\|s\|c\|h\)' ! -name '*_test.go' -print))
CXX_SOURCES := $(sort $(wildcard extension/*.[ch]pp extension/*/*.[ch]pp bridge/*.[ch]))
BENCHMARKED = $(sort $(dir $(addprefix ./,$(shell grep -rl --include='*_test.go' '^func Benchmark' $(GO_FOLDERS)))))

# A deleted source leaves no newer file behind, so the list of sources is a prerequisite too, with CORE_ENV.
SOURCE_LIST := $(BUILD)/sources-$(firstword $(shell echo $(GO_SOURCES) $(CXX_SOURCES) $(CORE_ENV) | cksum))

# What tools.mk fetches.
HEADERS := $(CACHE)/duckdb-$(DUCKDB_VERSION)-headers
DUCKDB_LICENSES := $(CACHE)/duckdb-$(DUCKDB_VERSION)-licenses
CLI := $(CACHE)/duckdb-$(DUCKDB_VERSION)-cli/duckdb
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
LINTERS := $(CACHE)/linters-$(firstword $(shell cksum < scripts/lint-requirements.txt))
ENGINES := $(CACHE)/engines-$(firstword $(shell cat scripts/engine-* | cksum))
VENV := $(CACHE)/test-venv
FETCHED_CMAKE := $(if $(shell command -v cmake),,$(CACHE)/cmake/bin/cmake)
CMAKE := $(or $(FETCHED_CMAKE),cmake)
