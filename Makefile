PYTHON ?= python3
BIN := .venv/bin
# Each worker takes neighbouring tests, which share a server or a browser, and then helps the others.
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
SCRATCH := $(CURDIR)/.scratch
DATA ?= ../shared/data
LOWEST := .venv-lowest

.PHONY: dream test test-slow test-lowest lint bench

dream: .venv/installed
	@rm -rf "$(SCRATCH)" && mkdir -p "$(SCRATCH)"
	@HOME="$(SCRATCH)" DREAMWELL_HOME="$(SCRATCH)/dreamwell" $(BIN)/dreamwell dream --example --model rules
	@echo; echo 'To try those commands on this dream: export DREAMWELL_HOME="$(SCRATCH)/dreamwell"; . $(BIN)/activate'

test: .venv/installed-dev
	$(PYTEST) -m 'not slow'

test-slow: .venv/installed-dev
	$(PYTEST) -m slow

# A sample of the tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -q -n auto --dist worksteal $$(cut -d ' ' -f 1 .ci/lowest-tests.txt)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks "$(DATA)"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed

# Each bound becomes a pin, so one that cannot be installed fails here. uv keeps the versions that it finds in its
# output file wherever they fit, so everything else stays as in constraints.txt.
$(LOWEST)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --constraint constraints.txt uv
	grep -oE '"[^" ]+>=[^" ]+"' pyproject.toml | sed 's/"//g; s/,<.*//; s/>=/==/' > $(LOWEST)/wanted.in
	printf '%s\n' hypothesis pytest pytest-xdist python-docx >> $(LOWEST)/wanted.in
	cp constraints.txt $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv --native-tls pip compile --quiet --python $(LOWEST) $(LOWEST)/wanted.in --output-file $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv --native-tls pip install --quiet --python $(LOWEST) --requirement $(LOWEST)/versions.txt --editable .
	@touch $@
