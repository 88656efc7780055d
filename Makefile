# Each target sets up what it needs. JOB=path picks one job file, and OUT=folder where its core goes.
PYTHON ?= python3
VENV ?= .venv
SIMULATOR ?= verilator
EXAMPLES := carbon argon argon_linear krypton scintillator scintillator_ccm

BIN := $(VENV)/bin
ifdef JOB
export JOB OUT
each = job="$$JOB"; out="$${OUT:-build/$$(basename "$$JOB" .toml)}"; $(1)
else
each = for name in $(EXAMPLES); do job=examples/$$name.toml; out=build/$$name; echo "== $$name"; $(1) || exit; done
endif
BUILD = $(BIN)/pulse2rtl build "$$job" -o "$$out"

.PHONY: hdl sim synth test lint bench clean

hdl: $(VENV)/installed
	@$(call each,$(BUILD))

sim: $(VENV)/installed
	@$(call each,$(BUILD) && $(BIN)/pulse2rtl sim "$$out" --simulator $(SIMULATOR))

synth: $(VENV)/installed
	@$(call each,$(BUILD) && $(BIN)/pulse2rtl synth "$$out")

# The tests run side by side, so each keeps to one thread.
test: $(VENV)/with-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf build

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
