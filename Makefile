PYTHON ?= python3
BIN := .venv/bin

.PHONY: install dev test check bench chaos lock

install: .venv/installed

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: requirements/dev.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements/dev.txt
	touch $@

dev: install
	@exec $(BIN)/python manage.py dev $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	AGENCYCORE_DATA_DIR=.data/check $(BIN)/python manage.py makemigrations --check --dry-run

bench: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements/bench.txt
	$(BIN)/python -m benchmarks $(ARGS)

chaos: install
	$(BIN)/python -m tests.chaos $(ARGS)

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

lock: $(BIN)/uv
	$(COMPILE) --group dev --group bench -o requirements/bench.txt
	$(COMPILE) --group dev -c requirements/bench.txt -o requirements/dev.txt
	$(COMPILE) -c requirements/bench.txt -o requirements/base.txt
