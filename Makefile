PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

ifneq ($(wildcard ../shared/data),)
export RUMORWATCH_DATA ?= $(abspath ../shared/data)
endif

.PHONY: install doc2vec demo demo-kafka kafka test lint bench model results constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# gensim has no wheel for Python 3.14, and the C files in its source archive are too old for it.
# Without them Cython writes new ones. The archive lacks the source of one module, for edit
# distances, which Doc2Vec does not use.
GENSIM := 4.4.0
doc2vec: $(VENV)/.gensim-$(GENSIM)

$(VENV)/.gensim-$(GENSIM): | $(INSTALLED)
	$(BIN)/python -m pip download --quiet --no-deps --no-binary gensim --dest build gensim==$(GENSIM)
	tar -xf build/gensim-$(GENSIM).tar.gz -C build --exclude '*.c' --exclude '*.cpp'
	echo 'FastSS = editdist = None' > build/gensim-$(GENSIM)/gensim/similarities/fastss.pyx
	$(BIN)/python -m pip install --quiet --constraint constraints.txt build/gensim-$(GENSIM)
	rm -r build/gensim-$(GENSIM)*
	touch $@

demo: install
	@$(BIN)/rumorwatch demo $(ARGS)

demo-kafka: install
	@$(BIN)/python deploy/kafka/broker.py -- \
		sh -c '$(BIN)/rumorwatch demo --broker "$$RUMORWATCH_BROKER" $(ARGS)'

kafka: install
	@$(BIN)/python deploy/kafka/broker.py $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	@$(BIN)/python -m benchmarks.throughput $(ARGS)

TRAINING := twitter15 twitter16 pheme snopes clef liar everyday invented
TRAIN := $(BIN)/rumorwatch train $(TRAINING) --holdout 0.2 --seed 0 --device cpu

# The memories are cut so that the two files together stay under 25 MB.
model: install
	for name in $(TRAINING); do $(BIN)/rumorwatch fetch $$name || exit; done
	$(TRAIN) --set memory=4200 --out rumorwatch/model/shipped.safetensors
	$(TRAIN) --set memory=3200 --encoder none --out rumorwatch/model/lite.safetensors

-include make/*.mk

results: install
	$(BIN)/python -m benchmarks.accuracy $(ARGS)

# Pins what is installed. torch chooses its own CUDA libraries for each platform.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude-editable \
		| grep -viE '^(nvidia-|cuda-|triton=|gensim=|pip=|setuptools=)' > constraints.txt
