PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A folder in WMT's layout, for `bench` and `calibrate`.
WMT ?= $(MTSIG_TEST_DATA)/wmt24
# Which PyTorch the tests of models install, such as a build without CUDA.
TORCH ?= torch

.PHONY: demo test lint test-comet bench calibrate screenshots clean

demo: $(VENV)/.app
	$(BIN)/mtsig --demo

# Without bytecode, each process that a test starts would compile the package again.
test: $(VENV)/.test
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# COMET holds NumPy back and brings PyTorch, so it has an environment of its own.
test-comet: .venv-comet/.ready
	.venv-comet/bin/pytest -m comet

bench: $(VENV)/.app
	$(BIN)/python scripts/bench.py "$(WMT)" $(ARGS)
	$(BIN)/python scripts/bench_app.py "$(WMT)"

calibrate: $(VENV)/.app
	$(BIN)/python scripts/calibrate.py "$(WMT)" $(ARGS)

screenshots: $(VENV)/.app
	$(BIN)/python screenshots/make.py

clean:
	rm -rf $(VENV) .venv-comet dist

$(VENV)/.app: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.app
	$(BIN)/pip install --quiet --editable '.[$*,postgres]'
	touch $@

.venv-comet/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-comet
	.venv-comet/bin/pip install --quiet '$(TORCH)' --editable '.[comet,test]'
	touch $@
