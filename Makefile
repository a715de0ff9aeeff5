PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: book test lab pdf lint test-browser test-installed bench requirements clean

book: $(READY)
	rm -rf _build/html
	$(BIN)/olfbook build _build/html

test: $(READY)
	$(BIN)/pytest --nbval-lax -n auto --maxprocesses 4 --dist loadscope

lab: $(READY)
	$(BIN)/jupyter lab --allow-root --notebook-dir=book book/1-staircase/01-measuring-a-nose.ipynb

# Needs Chromium on the PATH.
pdf: book
	$(BIN)/olfbook pdf _build/html -o _build/olfbook.pdf

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs Chromium on the PATH, and the site that `make book` wrote.
test-browser: $(READY)
	$(BIN)/pytest tests -m browser -n 2

test-installed: $(READY)
	$(BIN)/pytest tests -m installed

bench: $(READY)
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/peers -r benchmarks/peers.txt
	$(BIN)/python -m benchmarks $(ONLY)

# Needs uv.
requirements:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make requirements" pyproject.toml -o requirements.txt

clean:
	rm -rf _build dist

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "olfbook needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@
