# What can be asked for. docs/architecture.md describes the targets, and make/ has the rules behind them.

include make/settings.mk

all: $(EXTENSION) build/duckdb

demo: all
	@rm -rf build/demo
	@$(DUCKDB) -bail -f docs/demo.sql

shell: all
	@$(DUCKDB)

test: test-go test-python

test-go: all
	$(GO_TEST) ./...

test-python: all build/python
	build/python -m pytest $(TESTS)

test-s3: $(WEED) all build/python
	WEED='$(abspath $(WEED))' build/python -m pytest extension/python/tests/s3_tables.py

test-java: all
	$(GO_TEST) -tags java -count=1 -run '^TestJava(Host|Agrees)?$$' ./sql/test ./paimon/schema/ddl

test-engines: $(ENGINES) all build/python
	ENGINES='$(abspath $(ENGINES))' build/python -m pytest extension/python/tests/engines $(if $(ONLY),-k '$(ONLY)')

test-notebook: all
	$(PYTHON) scripts/notebook.py

fuzz:
	$(PIE) GO='$(GO)' $(PYTHON) scripts/fuzz.py --time $(FUZZTIME) --jobs $(JOBS) '$(FUZZ)'

bench: all build/python bench-go
	build/python bench/run.py $(BENCH)

# One package at a time, so that none competes with another's compilation.
bench-go:
	$(GO_TEST) -p 1 -run '^$$' -bench . -benchtime 200ms $(BENCHMARKED)

dist: all shipped
	$(if $(KEY),$(call sign,$(PLATFORM),$(BUILD)))
	$(WHEEL) --wheel-dir '$(DIST)' .
	@echo 'Made the wheel $(MADE).'

lint: $(GOLANGCI) $(LINTERS)/installed build/python
	$(PIE) $(GOLANGCI) run
	$(PIE) GO='$(GO)' $(GO) run ./scripts/typecheck darwin_arm64 linux_arm64
	$(LINTERS)/bin/clang-format --dry-run --Werror $(CXX_SOURCES)
	$(LINTERS)/bin/ruff check
	$(LINTERS)/bin/ruff format --check
	$(LINTERS)/bin/mypy --python-executable build/python

format: $(GOLANGCI) $(LINTERS)/installed
	$(GOLANGCI) fmt
	$(LINTERS)/bin/clang-format -i $(CXX_SOURCES)
	$(LINTERS)/bin/ruff format

clean:
	rm -rf build $(LEXICON_DIR)/*.gz

include make/extension.mk make/lexicon.mk make/portable.mk make/portable_tests.mk make/sanitizers.mk make/tools.mk

.PHONY: all demo shell test test-go test-python test-s3 test-java test-engines test-notebook fuzz bench bench-go dist lint format clean
.DELETE_ON_ERROR:
