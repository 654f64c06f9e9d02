# Builds the Go core, and the C++ shell around it.

# The host's signals stay the host's: see bridge/signals_linux.c. No go:debug directive has this setting.
NO_SIGURG := -X runtime.godebugDefault=asyncpreemptoff=1
LIBDUCKDB := go.duckdb.org/libduckdb/$(subst _,-,$(PLATFORM))

# What a wheel or a repository has of a build.
.PHONY: shipped
shipped: $(EXTENSION) $(LICENSES)

$(EXTENSION): $(BUILD)/core.so $(BUILD)/signatures.inc $(BUILD)/cmake/Makefile $(CXX_SOURCES) $(wildcard extension/platform/*)
	MAKEFLAGS=--no-print-directory $(CMAKE) --build $(BUILD)/cmake --parallel $(JOBS)
	cp $(BUILD)/cmake/paimon.duckdb_extension $@.part
	mv $@.part $@

$(BUILD)/core.so: $(GO_SOURCES) $(SOURCE_LIST)
	CGO_ENABLED=1 $(CORE_ENV) $(GO) build -buildmode=c-shared -ldflags='$(STRIP) $(NO_SIGURG)' -o $@ ./bridge
	@touch $@

$(BUILD)/signatures.inc: $(filter sql/functions/% sql/signatures/%,$(GO_SOURCES)) $(SOURCE_LIST)
	$(PIE) $(GO) run ./sql/signatures > $@

build/asan/Makefile: STRIP :=
build/asan/Makefile: SANITIZE := ON
$(BUILD)/cmake/Makefile build/asan/Makefile: CMakeLists.txt go.mod | $(HEADERS) $(FETCHED_CMAKE) $(BUILD)/core.so $(BUILD)/signatures.inc
	$(GO) mod download $(LIBDUCKDB)
	$(CMAKE) -S . -B $(@D) -G 'Unix Makefiles' --log-level=WARNING -DCMAKE_CXX_COMPILER='$(CXX)' -DSANITIZE=$(SANITIZE) \
		-DDUCKDB_VERSION=$(DUCKDB_VERSION) -DDUCKDB_HEADERS='$(HEADERS)' -DCORE_DIR='$(CURDIR)/$(BUILD)' -DSTRIP='$(STRIP)' \
		-DPLATFORM=$(PLATFORM) -DDUCKDB_LIBRARY="$$($(GO) list -m -f '{{.Dir}}' $(LIBDUCKDB))/libduckdb_static.a" $(CMAKE_OPTIONS)
	@touch $@

$(LICENSES): scripts/licenses.py $(BUILD)/core.so | $(DUCKDB_LICENSES)
	CGO_ENABLED=1 $(CORE_ENV) GO='$(GO)' $(PYTHON) scripts/licenses.py --duckdb '$(DUCKDB_LICENSES)' --lexicon $(LEXICON) $(LICENSE_OPTIONS) > $@

$(SOURCE_LIST):
	@mkdir -p $(@D) && rm -f $(@D)/sources-* && touch $@
