PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist loadgroup

.PHONY: run test test-all lint bench

run: .venv/.base
	$(BIN)/outplay train snake --seconds 3 --watch

test: .venv/.dev
	$(PYTEST) --cov -m "not exhaustive"

test-all: .venv/.dev
	OUTPLAY_OBSERVATIONS=10000 $(PYTEST) --cov

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	$(BIN)/python -m compileall -q src
	touch $@
