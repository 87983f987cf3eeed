PYTHON ?= python3
BIN := .venv/bin

.PHONY: always install setup setup-gpu demo test test-gpu gpu-check lint soak image-test check-install bench-accuracy bench-extract bench-query bench-ranking bench-second-look bench-speech bench-words bench-text-query bench-rerun bench-one-off bench-sampling bench-cuts bench-screen-text

# shotseek alone. TORCH=conda or TORCH=pip says where a new .venv gets torch.
install: .venv/runnable

.venv/runnable: pyproject.toml $(if $(TORCH),always)
	PYTHON=$(PYTHON) scripts/install.sh $(or $(TORCH),auto) .
	touch $@

# With the test tools and Ray too.
setup: .venv/installed

.venv/installed: pyproject.toml $(if $(TORCH),always)
	PYTHON=$(PYTHON) scripts/install.sh $(or $(TORCH),pip) '.[dev]'
	touch $@ .venv/runnable

setup-gpu: setup
	scripts/setup-gpu.sh

demo: install
	$(BIN)/shotseek demo

test: setup
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# On a bare GPU host, with no .venv, these run on PYTHON's own packages.
test-gpu: test-gpu-decoding test-gpu-networks test-gpu-faiss

test-gpu-%:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m pytest --confcutdir tests/gpu tests/gpu/test_$*.py --no-skips

gpu-check:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m benchmarks.gpu_check --data "$(or $(DATA),../shared/data)" $(OPTIONS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: setup
	$(BIN)/python -m pytest tests/faults --soak -rP

image-test:
	scripts/image-test.sh

check-install:
	PYTHON=$(PYTHON) scripts/check-install.sh

bench-accuracy: setup
	$(BIN)/python -m benchmarks.accuracy "$(or $(DATA),../shared/data/msrvtt-sample)" $(OPTIONS)

bench-extract: setup
	$(BIN)/python -m benchmarks.extraction "$(or $(DATA),../shared/data)" $(OPTIONS)

bench-ranking bench-second-look bench-sampling bench-cuts bench-screen-text bench-query bench-speech bench-words bench-text-query: bench-%: setup
	$(BIN)/python -m benchmarks.$(subst -,_,$*) "$(or $(DATA),../shared/data)" $(OPTIONS)

bench-rerun: setup
	$(BIN)/python -m benchmarks.rerun

bench-one-off: setup
	$(BIN)/python -m benchmarks.one_off "$(STORE)" $(OPTIONS)
