PYTHON ?= python3
BIN := .venv/bin
# The strict mode lets mypy and import-linter find the five folders under their one name.
INSTALL := $(BIN)/python -m pip install -q --no-compile -c constraints.txt --config-settings editable_mode=strict -e
# A strict install links each file by name, so it is repeated when one is added or removed.
SOURCES := $(shell find zoo export train serve cli -type f -not -name '*.pyc' | sort | cksum | cut -d' ' -f1)
DEMO := runs/demo
# Modules are compiled at their first import, and must then be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint benchmarks

demo: .venv/train-$(SOURCES)
	$(BIN)/newszoo train classify examples/data/news.csv --categories examples/data/categories.csv \
		--preset esim --out $(DEMO) --overwrite
	$(BIN)/newszoo export $(DEMO) --out $(DEMO).onnx
	$(BIN)/newszoo predict $(DEMO) examples/data/headlines.csv

test: lint examples/node_modules
	$(BIN)/pytest -q -n 3 --dist loadfile -m "not slow"

test-all: test
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/test-$(SOURCES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/benchmarks-$(SOURCES)
	$(if $(DATA),,$(error Give the folder of data sets: make benchmarks DATA=path))
	$(BIN)/python benchmarks/classify.py $(DATA)
	$(BIN)/python benchmarks/matcher.py $(DATA)
	$(BIN)/python benchmarks/transformer.py $(DATA)
	$(BIN)/python benchmarks/unseen.py $(DATA)
	$(BIN)/python benchmarks/embed.py $(DATA)
	$(BIN)/python benchmarks/similar.py $(DATA)
	$(BIN)/python benchmarks/spread.py $(DATA)
	$(BIN)/python benchmarks/cluster.py $(DATA)
	$(BIN)/python benchmarks/comments.py $(DATA)
	$(BIN)/python benchmarks/events.py $(DATA)
	$(BIN)/python benchmarks/value.py $(DATA)
	$(BIN)/python benchmarks/recommend.py $(DATA)
	$(BIN)/python benchmarks/nodes.py $(DATA)
	$(BIN)/python benchmarks/speed.py $(DATA)
	$(BIN)/python benchmarks/serve.py $(DATA)
	$(BIN)/python benchmarks/gpu.py $(DATA)/chinanews/train.jsonl.gz $(DATA)/chinanews/dev.jsonl.gz

.venv/%-$(SOURCES): pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(INSTALL) '.[train,$*]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --upgrade 'pip>=23.1'

examples/node_modules: examples/package-lock.json
	$(if $(shell command -v npm),cd examples && npm ci && touch node_modules,@echo "No npm: the Node example's test will be skipped")
