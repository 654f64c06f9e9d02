# The tests again, under tools that find races and misuse of memory.

.PHONY: test-race test-cgocheck test-asan

# The race detector cannot run in a shared library, so this leaves out the tests of the extension, and those under a cap on memory.
RACE ?= $(shell $(GO) list ./... | grep -v '/sql/test\(/limits\)\?$$')
test-race:
	CGO_ENABLED=1 GOEXPERIMENT=cgocheck2 $(GO) test -race -vet=off -timeout 60m $(RACE)

# The SQL tests, with a core that checks every pointer that it stores. The next `make` builds the usual one again.
test-cgocheck:
	$(MAKE) CORE_ENV=GOEXPERIMENT=cgocheck2 all build/python
	$(GO_TEST) -count=1 ./sql/test
	build/python -m pytest extension/python/tests/test_leaks.py

# The shell under AddressSanitizer and UBSan, in hosts that were built without. Python would report leaks of its own.
test-asan: SANITIZED = env ASAN_OPTIONS=detect_leaks=0:handle_segv=0 \
	LD_PRELOAD=$(shell $(CXX) -print-file-name=libasan.so):$(shell $(CXX) -print-file-name=libstdc++.so)
test-asan: build/core.so build/signatures.inc build/asan/Makefile build/duckdb build/python
	MAKEFLAGS=--no-print-directory $(CMAKE) --build build/asan --parallel $(JOBS)
	cp -R extension/python/duckdb_paimon build/asan
	ln -sf ../paimon.duckdb_extension build/asan/duckdb_paimon
	PAIMON_EXTENSION=build/asan/paimon.duckdb_extension $(GO_TEST) -count=1 -exec '$(SANITIZED)' ./sql/test \
		-run '^Test(Suites|GoHost|Interruption|Prepared|Buffers|Demo)'
	PYTHONPATH='$(CURDIR)/build/asan' $(SANITIZED) '$(VENV)/bin/python' -m pytest \
		$(patsubst %,extension/python/tests/test_%.py,faults interrupts process signals storage)
