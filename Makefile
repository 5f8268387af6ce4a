PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test pytest lint pin tools

demo: install
	$(BIN)/gcensor demo $(ARGS)

install: .venv/.installed

test: lint pytest

# Three workers keep two cores busy, as many tests wait for a server. More threads would only spin.
pytest: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What the deployment tests run besides Postgres. SeaweedFS is the version in docker-compose.yml.
tools:
	micromamba create --yes --quiet --prefix "$(CURDIR)/build/tools" --override-channels \
		--channel conda-forge seaweedfs=4.18 docker-compose kubernetes-client

# Records the installed versions, without any local label such as +cpu.
pin:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("gcensor needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
