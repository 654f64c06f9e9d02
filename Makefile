# `make` builds build/paimon.duckdb_extension. The README describes the other targets.

DUCKDB_VERSION := 2.0.1
GOLANGCI_VERSION := v2.15.0
SEAWEEDFS_VERSION := 4.18

GO ?= go
PYTHON ?= python3
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/duckdb-paimon-go
JOBS ?= $(shell nproc)
DIST ?= dist
# `make clean; make STRIP=` keeps the symbols that profilers and debuggers need.
STRIP ?= -s
FUZZTIME ?= 5m
# The core must be position-independent. With tests and tools so too, Go compiles each package only once.
PIE = CGO_ENABLED=1 GOFLAGS='$(shell $(GO) env GOFLAGS) -buildmode=pie'
# Property tests draw the same cases in every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1
# The host's signals stay the host's: see bridge/signals.c. No go:debug directive has this setting.
NO_SIGURG := -X runtime.godebugDefault=asyncpreemptoff=1

require = $(if $(shell command -v $(firstword $(1))),,$(error $(2) is needed, but `$(firstword $(1))` was not found))
ifneq ($(MAKECMDGOALS),clean)
$(call require,$(GO),Go 1.26 or later)
$(call require,$(CXX),A C++17 compiler)
$(call require,$(PYTHON),Python 3.11 or later)
ifneq ($(shell uname -sm),Linux x86_64)
$(error Only Linux on x86-64 is supported)
endif
endif

EXTENSION := build/paimon.duckdb_extension
HEADERS := $(CACHE)/duckdb-$(DUCKDB_VERSION)-headers
CLI := $(CACHE)/duckdb-$(DUCKDB_VERSION)-cli/duckdb
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
LINTERS := $(CACHE)/linters-$(firstword $(shell cksum < scripts/lint-requirements.txt))
VENV := $(CACHE)/test-venv
WEED ?= $(CACHE)/seaweedfs-$(SEAWEEDFS_VERSION)/bin/weed
FETCHED_CMAKE := $(if $(shell command -v cmake),,$(CACHE)/cmake/bin/cmake)
CMAKE := $(or $(FETCHED_CMAKE),cmake)
DUCKDB := build/duckdb -unsigned -cmd "LOAD '$(EXTENSION)'"

GO_SOURCES := go.mod go.sum $(sort $(shell find bridge index paimon sql vectorsearch -path '*/testdata' -prune -o \
	-path sql/test -prune -o -type f -regex '.*\.\(go\|s\|c\|h\)' ! -name '*_test.go' -print))
CXX_SOURCES := $(sort $(wildcard extension/*.cpp extension/*.hpp bridge/*.c bridge/*.h))

# A deleted source leaves no newer file behind, so the list of sources is a prerequisite too, with CORE_ENV.
SOURCE_LIST := build/sources-$(firstword $(shell echo $(GO_SOURCES) $(CXX_SOURCES) $(CORE_ENV) | cksum))

.PHONY: all demo shell test test-go test-python test-s3 test-notebook test-java test-asan test-race test-cgocheck fuzz dist lint format clean build/python
.DELETE_ON_ERROR:

all: $(EXTENSION) build/duckdb

demo: all
	@$(DUCKDB) -bail -f docs/demo.sql

shell: all
	@$(DUCKDB)

test: test-go test-python

test-go: all
	$(PIE) $(GO) test -vet=off ./...

test-python: all build/python
	build/python -m pytest $(TESTS)

# The race detector cannot run in a shared library, so this leaves out the tests of the extension, and those under a cap on memory.
RACE ?= $(shell $(GO) list ./... | grep -v '/sql/test\(/limits\)\?$$')
test-race:
	CGO_ENABLED=1 GOEXPERIMENT=cgocheck2 $(GO) test -race -vet=off -timeout 60m $(RACE)

# The SQL tests, with a core that checks every pointer that it stores. The next `make` builds the usual one again.
test-cgocheck:
	$(MAKE) CORE_ENV=GOEXPERIMENT=cgocheck2 all build/python
	$(PIE) $(GO) test -vet=off -count=1 ./sql/test
	build/python -m pytest extension/python/tests/test_leaks.py

# Needs micromamba, which brings SeaweedFS, or WEED=/path/to/weed.
test-s3: $(WEED) all build/python
	WEED='$(abspath $(WEED))' build/python -m pytest extension/python/tests/s3_tables.py

# The notebook, which needs its model's hub, and tables that PyPaimon and paimon-rust write.
test-notebook: all
	$(PYTHON) scripts/notebook.py

# The shell under AddressSanitizer and UBSan, in hosts that were built without. Python would report leaks of its own.
test-asan: SANITIZED = env ASAN_OPTIONS=detect_leaks=0:handle_segv=0 \
	LD_PRELOAD=$(shell $(CXX) -print-file-name=libasan.so):$(shell $(CXX) -print-file-name=libstdc++.so)
test-asan: build/core.so build/signatures.inc build/asan/Makefile build/duckdb build/python
	MAKEFLAGS=--no-print-directory $(CMAKE) --build build/asan --parallel $(JOBS)
	cp -R extension/python/duckdb_paimon build/asan
	ln -sf ../paimon.duckdb_extension build/asan/duckdb_paimon
	PAIMON_EXTENSION=build/asan/paimon.duckdb_extension $(PIE) $(GO) test -vet=off -count=1 -exec '$(SANITIZED)' ./sql/test \
		-run '^Test(Suites|GoHost|Interruption|Prepared|Buffers|Demo)'
	PYTHONPATH='$(CURDIR)/build/asan' $(SANITIZED) '$(VENV)/bin/python' -m pytest \
		$(patsubst %,extension/python/tests/test_%.py,faults interrupts process signals storage)

# Needs JDK 17 and Maven, which brings Java Paimon.
test-java: all
	$(PIE) $(GO) test -vet=off -tags java -count=1 -run '^TestJava(Host)?$$' ./sql/test

# Every fuzz target, or those whose package:function matches FUZZ=regexp.
fuzz:
	$(PIE) GO='$(GO)' $(PYTHON) scripts/fuzz.py --time $(FUZZTIME) --jobs $(JOBS) '$(FUZZ)'

# BENCH= takes the arguments of bench/run.py. Its tables are made once, which needs JDK 17 and Maven.
bench: all build/python bench-go
	build/python bench/run.py $(BENCH)

# One package at a time, so that none competes with another's compilation.
bench-go:
	$(PIE) $(GO) test -vet=off -p 1 -run '^$$' -bench . -benchtime 200ms \
		$(sort $(dir $(addprefix ./,$(shell grep -rl --include='*_test.go' '^func Benchmark' bridge index paimon sql vectorsearch))))

# The wheel and, given KEY=private.pem, a signed extension repository.
dist: all
	$(if $(KEY),$(PYTHON) scripts/repository.py --key '$(KEY)' --duckdb $(DUCKDB_VERSION) $(EXTENSION) '$(DIST)/repository')
	$(PYTHON) -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir '$(DIST)' .
	@echo 'Made the wheel $(if $(KEY),and the signed repository in $(DIST),in $(DIST). KEY=private.pem adds a signed repository).'

lint: $(GOLANGCI) $(LINTERS)/installed build/python
	$(PIE) $(GOLANGCI) run
	$(LINTERS)/bin/clang-format --dry-run --Werror $(CXX_SOURCES)
	$(LINTERS)/bin/ruff check
	$(LINTERS)/bin/ruff format --check
	$(LINTERS)/bin/mypy --python-executable build/python

format: $(GOLANGCI) $(LINTERS)/installed
	$(GOLANGCI) fmt
	$(LINTERS)/bin/clang-format -i $(CXX_SOURCES)
	$(LINTERS)/bin/ruff format

clean:
	rm -rf build

$(EXTENSION): build/core.so build/signatures.inc build/cmake/Makefile $(CXX_SOURCES) extension/exports.map
	MAKEFLAGS=--no-print-directory $(CMAKE) --build build/cmake --parallel $(JOBS)
	cp build/cmake/paimon.duckdb_extension $@.part
	mv $@.part $@

build/core.so: $(GO_SOURCES) $(SOURCE_LIST)
	CGO_ENABLED=1 $(CORE_ENV) $(GO) build -buildmode=c-shared -ldflags='$(STRIP) $(NO_SIGURG)' -o $@ ./bridge
	@touch $@

build/signatures.inc: $(filter sql/functions/% sql/signatures/%,$(GO_SOURCES)) $(SOURCE_LIST)
	$(PIE) $(GO) run ./sql/signatures > $@

build/asan/Makefile: STRIP :=
build/asan/Makefile: SANITIZE := ON
build/cmake/Makefile build/asan/Makefile: CMakeLists.txt go.mod | $(HEADERS) $(FETCHED_CMAKE) build/core.so build/signatures.inc
	$(GO) mod download go.duckdb.org/libduckdb/linux-amd64
	$(CMAKE) -S . -B $(@D) -G 'Unix Makefiles' --log-level=WARNING -DCMAKE_CXX_COMPILER='$(CXX)' -DSANITIZE=$(SANITIZE) \
		-DDUCKDB_VERSION=$(DUCKDB_VERSION) -DDUCKDB_HEADERS='$(HEADERS)' -DCORE_DIR='$(CURDIR)/build' -DSTRIP='$(STRIP)' \
		-DDUCKDB_LIBRARY="$$($(GO) list -m -f '{{.Dir}}' go.duckdb.org/libduckdb/linux-amd64)/libduckdb_static.a"
	@touch $@

build/duckdb: | $(CLI) $(SOURCE_LIST)
	ln -sf '$(CLI)' $@

# Python with the tests' packages and this checkout's own. It is a script, since a link would leave its environment.
build/python: | $(SOURCE_LIST)
	@mkdir -p '$(VENV)'
	@flock '$(VENV)' sh -ec 'cmp -s scripts/test-requirements.txt "$$0/installed" || { \
		echo "installing scripts/test-requirements.txt"; test -x "$$0/bin/pip" || $(PYTHON) -m venv "$$0"; \
		cp scripts/test-requirements.txt "$$0/wanted"; rm -f "$$0/installed"; \
		"$$0/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$$0/wanted"; \
		mv "$$0/wanted" "$$0/installed"; }' '$(VENV)'
	@printf '#!/bin/sh\nPYTHONPATH="%s" exec "%s" "$$@"\n' '$(CURDIR)/extension/python' '$(VENV)/bin/python' > $@
	@chmod +x $@

$(SOURCE_LIST):
	@mkdir -p build && rm -f build/sources-* && touch $@

$(HEADERS):
	$(PYTHON) scripts/fetch.py headers '$@'

$(CLI):
	$(PYTHON) scripts/fetch.py cli '$(@D)'

$(CACHE)/cmake/bin/cmake:
	$(PYTHON) scripts/fetch.py cmake '$(CACHE)/cmake'

$(CACHE)/seaweedfs-$(SEAWEEDFS_VERSION)/bin/weed:
	$(call require,micromamba,SeaweedFS (WEED=/path/to/weed) or micromamba to fetch it)
	micromamba create --quiet --yes --prefix '$(@D:/bin=)' --override-channels -c conda-forge seaweedfs=$(SEAWEEDFS_VERSION)

$(GOLANGCI):
	$(PIE) GOBIN='$(@D)' $(GO) install -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(LINTERS)/installed:
	$(PYTHON) -m venv --clear '$(@D)'
	'$(@D)/bin/pip' install --quiet --disable-pip-version-check --require-hashes -r scripts/lint-requirements.txt
	@touch '$@'
