PYTHON ?= python3
BIN := .venv/bin
# Each worker takes neighbouring tests, which share a server or a browser, and then helps the others.
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
SCRATCH := $(CURDIR)/.scratch
DATA ?= ../shared/data

.PHONY: dream test test-slow lint bench

dream: .venv/installed
	@rm -rf "$(SCRATCH)" && mkdir -p "$(SCRATCH)"
	@HOME="$(SCRATCH)" DREAMWELL_HOME="$(SCRATCH)/dreamwell" $(BIN)/dreamwell dream --example --model rules
	@echo; echo 'To try those commands on this dream: export DREAMWELL_HOME="$(SCRATCH)/dreamwell"; . $(BIN)/activate'

test: .venv/installed-dev
	$(PYTEST) -m 'not slow'

test-slow: .venv/installed-dev
	$(PYTEST) -m slow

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
