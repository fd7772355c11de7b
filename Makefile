PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CORPORA ?= corpus/benchmark

.PHONY: demo test test-full benchmark

demo: $(READY)
	$(BIN)/python assets/demo.py

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

test-full: test
	$(BIN)/pytest -m full

benchmark: $(READY)
	$(BIN)/python -m benchmarks.fewshot $(CORPORA)

$(READY): constraints.txt setup.cfg
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
