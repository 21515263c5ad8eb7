PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
SOURCES := evaluator graphs operators polybench search studies

.PHONY: install demo quick test lint models clean

install: $(VENV)/.installed

demo: install
	$(BIN)/phasewright tune bicg --trials 300

quick: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

# mypy needs the six folders to sit in one called phasewright, as they do when installed.
lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && \
	ln -s "$(CURDIR)" "$$folder/phasewright" && cd "$$folder" && \
	$(BIN)/mypy --config-file phasewright/pyproject.toml --cache-dir phasewright/.mypy_cache \
		$(addprefix phasewright/,$(SOURCES))

models: model-time model-size
	$(BIN)/python benchmarks/real/train.py

model-%: STORAGE = --storage benchmarks/out/models.db
model-%: FILES = $(wildcard examples/learning/$**.toml)
model-%: install
	mkdir -p benchmarks/out
	for file in $(FILES); do $(BIN)/phasewright run $$file $(STORAGE) || exit; done
	$(BIN)/phasewright model collect polybench examples/programs/*.c --objective $* $(STORAGE)
	$(BIN)/phasewright model train $(basename $(notdir $(FILES))) collect-polybench-$* \
		-o studies/inputs/$*.json.gz $(STORAGE)

clean:
	rm -rf $(VENV) build dist *.egg-info .mypy_cache .ruff_cache .pytest_cache .hypothesis

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or newer is needed: try make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed
