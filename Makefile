# Each target builds the environment that it needs in $(VENV), from the pins in constraints.txt.
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -q -c constraints.txt
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && exit; done; echo python3)
# pip reads dependency groups only from version 25.1.
DEV_GROUP := import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))["dependency-groups"]["dev"], sep="\n")

.PHONY: help demo test lint benchmark-detection benchmark-speed dashboards passwords
.DELETE_ON_ERROR:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-20s %s\n", $$1, $$2 }' Makefile

demo: $(VENV)/installed ## Run a synthetic retailer through the monitor, into upswell-demo/
	$(BIN)/upswell demo --state upswell-demo $(ARGS)

test: $(VENV)/installed-dev ## Run the tests; ARGS go to pytest
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/installed-dev ## Check style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark-detection: $(VENV)/installed-dev ## Measure detection; ARGS go to the benchmark
	$(BIN)/python -m benchmarks.detection $(ARGS)

benchmark-speed: $(VENV)/installed-dev ## Measure speed; ARGS go to the benchmark
	$(BIN)/python -m benchmarks.speed $(ARGS)

dashboards: $(VENV)/installed-dev ## Rewrite grafana/dashboards/*.json
	$(BIN)/python -m grafana.build

passwords: ## Add the Compose stack's passwords to .env, where they are missing
	@sh deploy/passwords.sh

$(BIN)/pip:
	@$(PYTHON) -c '$(SUPPORTED)' 2>/dev/null || { \
		echo "Upswell needs Python 3.11, 3.12 or 3.13, but $(PYTHON) is" \
			"$$($(PYTHON) --version 2>&1 | grep '^Python' || echo missing)." \
			"Install one, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python3.13" >&2; \
		exit 2; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Upswell in $(VENV). The first time takes a few minutes."
	$(INSTALL) -e .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	@$(BIN)/python -c '$(DEV_GROUP)' > $(VENV)/dev-group.txt
	$(INSTALL) -e '.[analysis,encoder,postgres]' -r $(VENV)/dev-group.txt
	@touch $@
