# Needs Linux, macOS or WSL. docs/writing-a-chapter.md lists each target's commands for Windows.
PYTHON ?= python3
RUN = .venv/bin/python -m
READY = .venv/installed
ENGINE_TESTS = tests/machine/test_threads.py tests/boosting tests/estimators tests/explanation \
	tests/losses tests/trees tests/test_properties.py

.PHONY: book pdf test test-bounds test-browser lab notebooks bench

book: $(READY)
	$(RUN) tools.build

pdf: book
	$(RUN) tools.pdf

test: $(READY)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) pytest -n auto

# The engine's tests with every array index checked. check_bounds.py fails if the checks are off.
test-bounds: $(READY)
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(CURDIR)/.boundscheck_cache" $(RUN) pytest -n auto \
		tests/machine/check_bounds.py $(ENGINE_TESTS)

test-browser: book
	$(RUN) pytest -n auto -m browser --dist load tests/book tests/display

lab: $(READY)
	$(RUN) jupyter trust chapters/*.ipynb
	$(RUN) jupyterlab chapters

notebooks: $(READY)
	$(RUN) tools.notebooks $(CHAPTERS)

bench: $(READY)
	$(RUN) benchmarks

$(READY): pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(RUN) pip install --quiet --constraint constraints.txt --editable ".[book,dev]"
	touch $@

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv
