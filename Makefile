PYTHON ?= python3
BIN := .venv/bin

.PHONY: hub test bench calibrate accuracy clean

hub: .venv/installed
	$(BIN)/trackgen build hub/alignment.maf.gz --tree hub/tree.nwk --reference human \
		--ancestors all --force -o hub/build

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

bench: .venv/installed
	$(BIN)/python -m tests.benchmarks $(BENCH)

calibrate: .venv/installed
	$(BIN)/python -m tests.benchmarks.calibrate

accuracy: .venv/installed
	$(BIN)/python -m tests.benchmarks.accuracy $(ACCURACY)

clean:
	rm -rf .venv build hub/build

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
