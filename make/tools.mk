# Fetches what the build, the tests and the linters need, into $(CACHE).

.PHONY: build/python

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

$(HEADERS):
	$(PYTHON) scripts/fetch.py headers '$@'

$(DUCKDB_LICENSES):
	$(PYTHON) scripts/fetch.py licenses '$@'

$(CLI):
	$(PYTHON) scripts/fetch.py cli-$(PLATFORM) '$(@D)'

$(CACHE)/cmake/bin/cmake:
	$(PYTHON) scripts/fetch.py cmake-$(PLATFORM) '$(CACHE)/cmake'

$(CACHE)/seaweedfs-$(SEAWEEDFS_VERSION)/bin/weed:
	$(call require,micromamba,SeaweedFS (WEED=/path/to/weed) or micromamba to fetch it)
	$(CONDA_CREATE) --prefix '$(@D:/bin=)' seaweedfs=$(SEAWEEDFS_VERSION)

$(ENGINES):
	$(call require,mvn,Maven)
	$(PYTHON) scripts/install_engines.py '$@'

$(GOLANGCI):
	$(PIE) GOBIN='$(@D)' $(GO) install -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

define venv_of
$(PYTHON) -m venv --clear '$(@D)'
'$(@D)/bin/pip' install --quiet --disable-pip-version-check --require-hashes -r $(1)
@touch '$@'
endef

$(LINTERS)/installed:
	$(call venv_of,scripts/lint-requirements.txt)
