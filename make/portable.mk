# The wheels that run on old systems too: one for each platform, built in build/portable/PLATFORM.

# That of the sysroots in scripts/toolchain.txt.
GLIBC := 2_28
TOOLCHAIN := $(CACHE)/toolchain-$(firstword $(shell cksum < scripts/toolchain.txt))
AUDITOR := $(CACHE)/auditor-$(firstword $(shell cksum < scripts/audit-requirements.txt))

# These take a platform.
machine = $(if $(filter linux_arm64,$(1)),aarch64,x86_64)
tool = $(TOOLCHAIN)/bin/$(call machine,$(1))-conda-linux-gnu-$(2)
go_for = GOARCH=$(1:linux_%=%) CC=$(call tool,$(1),gcc)
portable_wheel = build/portable/$(1)/wheel/*.whl

.PHONY: dist-portable $(PLATFORMS:%=extension-%) $(PLATFORMS:%=wheel-%)

dist-portable: $(PLATFORMS:%=wheel-%)
	$(if $(KEY),set -e; for platform in $(PLATFORMS); do $(call sign,$$platform,build/portable/$$platform); done)
	mkdir -p '$(DIST)'
	cp $(foreach platform,$(PLATFORMS),$(call portable_wheel,$(platform))) '$(DIST)'
	@echo 'Made the wheels $(MADE).'

$(PLATFORMS:%=wheel-%): wheel-%: extension-% $(AUDITOR)/installed
	rm -rf build/portable/$*/wheel
	PAIMON_BUILT=build/portable/$* PAIMON_WHEEL_PLATFORM=manylinux_$(GLIBC)_$(call machine,$*) \
		$(WHEEL) --wheel-dir build/portable/$*/wheel .
	'$(AUDITOR)/bin/python' scripts/audit.py --readelf '$(call tool,$*,readelf)' --core build/portable/$*/core.so $(call portable_wheel,$*)

# What the builds share is made first, so that they may run side by side.
$(PLATFORMS:%=extension-%): extension-%: $(TOOLCHAIN)/installed $(LEXICON) | $(HEADERS) $(DUCKDB_LICENSES) $(FETCHED_CMAKE)
	@$(MAKE) --no-print-directory BUILD=build/portable/$* PLATFORM=$* CXX='$(call tool,$*,g++)' CORE_ENV='$(call go_for,$*)' \
		CMAKE_OPTIONS='-DPORTABLE=ON -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$(call machine,$*)' \
		LICENSE_OPTIONS='--libstdcxx $(TOOLCHAIN)/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION' shipped

# As they come, these compilers make all that they link look for libraries in their own folder.
$(TOOLCHAIN)/installed:
	$(if $(filter linux_amd64,$(PLATFORM)),,$(error The portable toolchain runs only on x86-64. `make dist` builds a wheel for this machine))
	$(call require,micromamba,To fetch the portable toolchain$(comma) micromamba)
	rm -rf '$(@D)' build/portable
	$(CONDA_CREATE) --prefix '$(@D)' --file scripts/toolchain.txt
	sed -i 's/%{!static:-rpath [^}]*}//' '$(@D)'/lib/gcc/*/*/specs
	@touch '$@'

$(AUDITOR)/installed:
	$(call venv_of,scripts/audit-requirements.txt)
