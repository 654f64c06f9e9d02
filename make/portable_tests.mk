# Tests the portable builds under the glibc that they were linked against, and that for arm64 under emulation.

QEMU := $(CACHE)/qemu-$(QEMU_VERSION)/bin/qemu-execve-aarch64
HOST_PYTHON := 3.11

# These take a platform. Its Python's folder also has the libstdc++ that DuckDB needs.
sysroot = $(TOOLCHAIN)/$(call machine,$(1))-conda-linux-gnu/sysroot
python_of = $(CACHE)/python-$(HOST_PYTHON)-$(1)
libraries = $(call sysroot,$(1))/lib64:$(call python_of,$(1))/lib
on_wheel = $(PYTHON) scripts/wheel_host.py --launcher '$(LAUNCHER_$(1))' \
	--python '$(call python_of,$(1))/bin/python$(HOST_PYTHON)' $(call portable_wheel,$(1))

LAUNCHER_linux_amd64 = $(call sysroot,linux_amd64)/lib64/ld-linux-x86-64.so.2 --inhibit-cache --library-path $(call libraries,linux_amd64)
LAUNCHER_linux_arm64 = $(QEMU) -L $(call sysroot,linux_arm64) -E LD_LIBRARY_PATH=$(call libraries,linux_arm64)

# The packages that run assembly, ours or a library's, and those whose arithmetic must give Java's bits.
ARM64_TESTS ?= $(addprefix ./vectorsearch/,simd metric kmeans ivf diskann pq rotation) ./index/fulltext/rank ./paimon/codec \
	./paimon/format/orc/convert ./paimon/format/parquet/encoding ./paimon/javatext ./paimon/merge/aggregate/... ./paimon/schema/cast
# The tables of testdata/ for which Java computed floats. Emulation is too slow for all.
ARM64_CASES ?= orc-conversions|aggregation-scalars|casts-to-string|exact-search|full-text-default|ivf-sq
ARM64_GO_TEST = $(call go_for,linux_arm64) $(GO_TEST) -exec '$(LAUNCHER_linux_arm64)'

.PHONY: test-portable $(PLATFORMS:%=test-wheel-%) test-arm64

test-portable: $(PLATFORMS:%=test-wheel-%)

test-wheel-linux_arm64: $(QEMU)
$(PLATFORMS:%=test-wheel-%): test-wheel-%: wheel-% $(call python_of,%)/installed build/python
	$(call on_wheel,$*) build/python -m pytest $(addprefix extension/python/tests/,portable_wheel.py test_interrupts.py)

test-arm64: wheel-linux_arm64 $(call python_of,linux_arm64)/installed $(QEMU) build/python
	$(call go_for,linux_arm64) $(PIE) GO='$(GO)' $(PYTHON) scripts/fused.py
	$(ARM64_GO_TEST) $(ARM64_TESTS)
	PAIMON_EXTENSION=build/portable/linux_arm64/$(notdir $(EXTENSION)) $(ARM64_GO_TEST) ./sql/test \
		-run '^Test(Suites|Interruption|GoHostRecovers|GoHostCanProfile)|^TestCases$$/($(ARM64_CASES))'
	$(call on_wheel,linux_arm64) build/python -m pytest extension/python/tests/test_signals.py

$(QEMU):
	$(call require,micromamba,To fetch the emulator$(comma) micromamba)
	$(CONDA_CREATE) --prefix '$(@D:/bin=)' qemu-execve-aarch64=$(QEMU_VERSION)

# Packages are chosen for the old glibc, not for this machine's.
$(PLATFORMS:%=$(call python_of,%)/installed): $(call python_of,%)/installed:
	$(call require,micromamba,To fetch a Python for the old glibc$(comma) micromamba)
	rm -rf '$(@D)'
	CONDA_OVERRIDE_GLIBC=$(subst _,.,$(GLIBC)) $(CONDA_CREATE) --prefix '$(@D)' --no-pyc \
		--platform $(if $(filter linux_arm64,$*),linux-aarch64,linux-64) python=$(HOST_PYTHON) libstdcxx
	@touch '$@'
