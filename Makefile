PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# On all cores, unlike pip. It fails only on files that packages ship for other Python versions.
COMPILE := $(BIN)/python -m compileall -qq -j0 .venv/lib evalcore tasks flows deployments || true
PYTEST := $(BIN)/python -m pytest

# Many container images set it. Each process that a test starts would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint test-cluster test-install constraints

demo: .venv/installed-local
	$(BIN)/python scripts/demo.py

test: .venv/installed-dev
	$(MAKE) --jobs 2 lint pytest

# One process more than CI has cores, because the Prefect tests mostly wait.
pytest: .venv/installed-dev
	$(PYTEST) --numprocesses 3 --dist loadgroup -m "not cluster and not install"

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	scripts/check_source.sh

# Needs `weed` (SeaweedFS) and PostgreSQL's server programs.
test-cluster: .venv/installed-dev
	$(PYTEST) -m cluster

test-install: .venv/installed-dev
	$(PYTEST) -m install

constraints: .venv/installed-dev
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip \
		| sed 's/+.*//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed-local: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[local]"
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[local,postgres,s3,dask,dev]"
	$(COMPILE)
	touch $@ .venv/installed-local
