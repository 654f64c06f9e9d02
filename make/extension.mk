# Builds the Go core, and the C++ shell around it.

# The host's signals stay the host's: see bridge/signals_linux.c. No go:debug directive has this setting.
NO_SIGURG := -X runtime.godebugDefault=asyncpreemptoff=1
LIBDUCKDB := go.duckdb.org/libduckdb/$(subst _,-,$(PLATFORM))

$(EXTENSION): build/core.so build/signatures.inc build/cmake/Makefile $(CXX_SOURCES) $(wildcard extension/platform/*)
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
	$(GO) mod download $(LIBDUCKDB)
	$(CMAKE) -S . -B $(@D) -G 'Unix Makefiles' --log-level=WARNING -DCMAKE_CXX_COMPILER='$(CXX)' -DSANITIZE=$(SANITIZE) \
		-DDUCKDB_VERSION=$(DUCKDB_VERSION) -DDUCKDB_HEADERS='$(HEADERS)' -DCORE_DIR='$(CURDIR)/build' -DSTRIP='$(STRIP)' \
		-DPLATFORM=$(PLATFORM) -DDUCKDB_LIBRARY="$$($(GO) list -m -f '{{.Dir}}' $(LIBDUCKDB))/libduckdb_static.a"
	@touch $@

$(SOURCE_LIST):
	@mkdir -p build && rm -f build/sources-* && touch $@
