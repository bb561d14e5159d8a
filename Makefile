PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test neural llama lint lock

demo: .venv/ready
	@$(BIN)/harness demo

test: .venv/ready
	$(BIN)/pytest -n 2

# Without these, the tests of neural rankers and trained networks skip.
neural: .venv/ready
	$(BIN)/pip install --quiet torch==2.13.0 transformers==5.27.1

# Without this, the tests against a real model server skip.
llama: .venv-llama/bin/llama-server

.venv-llama/bin/llama-server:
	micromamba create --yes --quiet --prefix "$(CURDIR)/.venv-llama" --channel conda-forge 'llama.cpp=9222=cpu*'

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/ready
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra local --extra embed --extra cluster --group dev pyproject.toml -o requirements-dev.txt

.venv/ready: pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q harness
	@touch $@
