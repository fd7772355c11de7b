PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
GLINER ?= .venv-gliner
CORPORA ?= corpus/benchmark

.PHONY: demo test test-full benchmark speed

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

speed: $(READY) $(GLINER)/.ready
	$(BIN)/python -m benchmarks.speed $(CORPORA) --gliner $(GLINER)/bin/python

$(GLINER)/.ready:
	$(PYTHON) -m venv $(GLINER)
	$(GLINER)/bin/python -m pip install --quiet $$(grep '^torch==' constraints.txt) gliner==0.2.29
	touch $@

$(READY): constraints.txt setup.cfg
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
