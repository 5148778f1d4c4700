PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
REQUESTS ?= 200000
FUZZ_SECONDS ?= 300
PARSERS ?= bundle requests adapters slots refiner dialogue lists

BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --editable
ARM := build/arm/venv
BUILT_IN := device/dashreply/data/english.bundle
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test bench soak fuzz arm bundle record clean

demo: $(VENV)/.runtime
	@$(BIN)/dashreply-drive --demo

# The last lines name each test that was skipped for want of a system package. .ci/run installs them all.
test: $(VENV)/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest --numprocesses 2 --dist loadfile

# Accuracy, speed and memory beside the peers: on DATA=folder, or else on the corpus's own test split.
bench: $(VENV)/.extra-bench
	$(BIN)/python -m dashreply_training.benchmark $(if $(DATA),--data $(DATA))

soak: $(VENV)/.runtime
	$(BIN)/python -m dashreply.serving.soak --requests $(REQUESTS)

fuzz: $(addprefix fuzz-,$(PARSERS))

fuzz-%: $(VENV)/.extra-fuzz
	$(BIN)/python tests/fuzz/run.py $* build/fuzz/$* -max_total_time=$(FUZZ_SECONDS)

arm: $(ARM)/.ready
	$(ARM)/bin/python -m dashreply verify
	$(ARM)/bin/python -m pytest tests/device

# With DATA=folder of public data, this fits the encoder too, which needs the extra `encoder`.
bundle: $(VENV)/.extra-dev
	$(BIN)/dashreply-train all --overwrite --out build/models --cache build/cache $(if $(DATA),--data $(DATA))
	$(BIN)/dashreply-export --models build/models --out $(BUILT_IN)

# After a change of code that alters answers: the same models and catalogue, with the answers recorded anew.
record: $(VENV)/.extra-dev
	$(BIN)/dashreply-export --out $(BUILT_IN)

clean:
	rm -rf $(VENV) build dist *.egg-info

# An environment of another Python version is replaced.
$(BIN)/python$(PYTHON_VERSION):
	@$(PYTHON) -c 'import sys; sys.exit(not sys.version.startswith("$(PYTHON_VERSION)."))' 2>/dev/null || { \
	    echo "Install Python $(PYTHON_VERSION), or pass PYTHON=its path: onnxruntime has no build for a later one." >&2; \
	    exit 2; }
	$(PYTHON) -m venv --clear $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/python$(PYTHON_VERSION)
	$(INSTALL) .
	@touch $@

.PRECIOUS: $(VENV)/.extra-%
$(VENV)/.extra-%: pyproject.toml | $(BIN)/python$(PYTHON_VERSION)
	$(INSTALL) '.[$*]'
	@touch $@ $(VENV)/.runtime

$(ARM)/.ready: pyproject.toml tests/arm/prepare.sh | $(BIN)/python$(PYTHON_VERSION)
	tests/arm/prepare.sh $(BIN)/pip $(dir $(ARM))
	@touch $@
