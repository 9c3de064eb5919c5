# Every target sets up what it needs in .venv. PYTHON must be 3.11, 3.12 or 3.13.

PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
GRID_CREDIT := GRID corpus: Cooke, Barker, Cunningham and Shao 2006, CC BY 4.0; \
	landmarks by Vo and Nguyen

# The tests look for system programs on the PATH, and .ci/run puts some in .tools.
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)
# They start Python hundreds of times, which is slow if it may keep no bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test warm-up lint check-install benchmarks lip-model calibration bank

demo: .venv/.product
	$(BIN)/lipdrift demo

test: warm-up
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

# Compiles the kernels and fetches the face models, which each worker would otherwise do.
warm-up: .venv/.dev
	$(BIN)/python deploy/container/prepare.py

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: .venv/.dev
	$(BIN)/python .ci/check_install.py

# Rewrites the tables of docs/benchmarks.md: all, or such as NAMES="accuracy scoring".
benchmarks: .venv/.dev
	LIPDRIFT_CORPORA=$(DATA) $(BIN)/python -m benchmarks $(NAMES)

bank: .venv/.product
	$(BIN)/python -m lipdrift_builders.bank $(DATA) --credit "$(GRID_CREDIT)"

lip-model: .venv/.product
	$(BIN)/python -m lipdrift_training.lip_model $(DATA)/grid-sentences --where split=train \
		--credit "$(GRID_CREDIT)"

calibration: .venv/.product
	$(BIN)/python -m lipdrift_builders.calibration $(DATA)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# On an older macOS the newest OpenCV has no wheel, and pip would otherwise compile it.
.venv/.product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --prefer-binary --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --prefer-binary --editable ".[dev]"
	@touch $@ .venv/.product
