PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A folder in WMT's layout, for `bench` and `calibrate`.
WMT ?= $(MTSIG_TEST_DATA)/wmt24
# Which PyTorch the tests of models install, such as a build without CUDA.
TORCH ?= torch
# Without one on the PATH, micromamba installs it.
LLAMA_SERVER ?= $(or $(shell command -v llama-server),.llama/bin/llama-server)
# What `test-lowest` runs: a little of each dependency. `LOWEST_TESTS=tests` runs everything.
LOWEST_TESTS ?= \
	tests/app/test_pair_screen.py::test_from_the_verdict_to_an_entry \
	tests/commands/test_cards.py::test_the_manuals_commands_fill_the_card \
	tests/commands/test_named_sets.py::test_a_named_set_brings_its_references_documents_and_domains \
	tests/commands/test_paper.py::test_a_figure_has_the_same_bytes_each_time_and_real_text \
	tests/commands/test_table_exports.py::test_a_damaged_saved_file \
	tests/inputs/test_samples.py::test_known_answers \
	tests/judge/test_judge_results.py::test_each_distinct_output_is_judged_once_blind_and_kept

.PHONY: manual demo test lint test-lowest test-models bench bench-models calibrate screenshots clean

demo: $(VENV)/.app
	$(BIN)/mtsig --demo

# Without bytecode, each process that a test starts would compile the package again.
test: $(VENV)/.test
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-lowest: .venv-lowest/.ready
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 .venv-lowest/bin/pytest $(LOWEST_TESTS)

# The models bring PyTorch and hold NumPy back, so they have an environment of their own.
test-models: .venv-models/.ready $(LLAMA_SERVER)
	MTSIG_LLAMA_SERVER=$(abspath $(LLAMA_SERVER)) .venv-models/bin/pytest -m models

bench: $(VENV)/.app
	$(BIN)/python scripts/bench.py "$(WMT)" $(ARGS)
	$(BIN)/python scripts/bench_app.py "$(WMT)"

bench-models: .venv-models/.ready
	.venv-models/bin/python scripts/bench_scorers.py "$(WMT)"

calibrate: $(VENV)/.app
	$(BIN)/python scripts/calibrate.py "$(WMT)" $(ARGS)

screenshots: $(VENV)/.app
	$(BIN)/python screenshots/make.py
	$(BIN)/python scripts/manual.py

manual: $(VENV)/.app
	$(BIN)/python scripts/manual.py

clean:
	rm -rf $(VENV) .venv-lowest .venv-models .llama dist

$(VENV)/.app: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.app
	$(BIN)/pip install --quiet --editable '.[$*,postgres]'
	touch $@

# Cleared first, or a version that is installed would outlast a lowered bound.
.venv-lowest/.ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct \
		--editable '.[parquet,postgres,test]'
	touch $@

.venv-models/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-models
	.venv-models/bin/pip install --quiet '$(TORCH)' --editable '.[comet,bertscore,metricx,test]'
	.venv-models/bin/pip install --quiet bert-score gguf 'numpy<2'
	touch $@

.llama/bin/llama-server:
	micromamba create --quiet --yes --prefix $(abspath .llama) --channel conda-forge 'llama.cpp=*=cpu*'
