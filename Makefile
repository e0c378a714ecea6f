PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-slow lint serve notebooks bench load proto proto-baseline messages

demo: .venv/.product
	$(BIN)/python examples/demo.py

test: .venv/.dev
	$(BIN)/python -m pytest -m "not slow"

test-slow: .venv/.slow
	$(BIN)/python -m pytest -m slow $(ARGS)

lint: .venv/.dev .venv/.notebook
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

serve: .venv/.product
	$(BIN)/layerlab-server serve

notebooks: .venv/.notebook
	$(BIN)/layerlab notebooks $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks

load: .venv/.dev
	$(BIN)/python -m benchmarks.load

proto: .venv-proto/.ready
	.venv-proto/bin/python -m grpc_tools.protoc -Iproto --python_out=client \
		--plugin=protoc-gen-mypy=.venv-proto/bin/protoc-gen-mypy --mypy_out=quiet:client \
		--plugin=protoc-gen-mypy_grpc=.venv-proto/bin/protoc-gen-mypy_grpc --mypy_grpc_out=quiet:client \
		--grpc_python_out=client proto/layerlab/v1/*.proto

proto-baseline:
	buf breaking --against proto/baseline.binpb
	buf build --exclude-source-info --output proto/baseline.binpb

messages: .venv/.dev
	$(BIN)/python scripts/messages.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.notebook: .venv/.product
	$(PIP) --editable ".[notebook]"
	touch $@

.venv/.dev: .venv/.product requirements/dev.txt
	$(PIP) --requirement requirements/dev.txt
	touch $@

.venv/.slow: .venv/.dev .venv/.notebook requirements/slow.txt
	$(PIP) --requirement requirements/slow.txt
	touch $@

.venv-proto/.ready: requirements/proto.txt
	$(PYTHON) -m venv .venv-proto
	.venv-proto/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
