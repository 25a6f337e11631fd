PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := build/demo

.PHONY: test lint test-extras test-clients demo clean

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto -m "not st and not llm and not clients"

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests that need PyTorch: any sentence-transformers model, and a local chat model.
test-extras: $(VENV)/.st
	$(BIN)/pytest -q -m "st or llm"

# Five real agent clients, from npm, against a mock. It needs Node, ripgrep and iproute2.
test-clients: $(VENV)/.dev
	$(BIN)/pytest -q -m clients

demo: $(VENV)/.base
	rm -rf $(DEMO) && mkdir -p build && cp -R sample_registry $(DEMO)
	$(BIN)/skillmerge detect $(DEMO)
	$(BIN)/skillmerge diff $(DEMO) > build/demo.patch
	$(BIN)/skillmerge apply $(DEMO) --all
	$(BIN)/skillmerge check $(DEMO)

clean:
	rm -rf $(VENV) build dist

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

$(VENV)/.st: $(VENV)/.dev
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q -e ".[st,train]"
	touch $@
