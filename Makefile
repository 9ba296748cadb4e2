# Everything installs inside the checkout, on first use: .venv (Python) and .tools (uv, CDK, SAM, the emulator).
PYTHON ?= python3
UV_VERSION := 0.13.15
ATHERIS_VERSION := 3.0.0
CDK_VERSION := 2.1149.0
UV := .tools/uv/bin/uv
BIN := .venv/bin
CDK := .tools/node_modules/.bin/cdk
EMULATOR := .tools/.cdk-$(CDK_VERSION) .tools/ministack/.installed .tools/.prefetched
CHECKS := ../shared/checks
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/node_modules/.bin:$(PATH)
export XDG_CACHE_HOME := $(CURDIR)/.tools/cache

.PHONY: run test quick lint format docs check bench fuzz deploy cdk-app emulate sam upgrade-test install dev tools lock clean

# Addresses hold $, & and even ', so make must neither expand nor export FEEDS, and the shell gets each one quoted.
unexport FEEDS
QUOTED_FEEDS = $(foreach feed,$(value FEEDS),'$(subst ','\'',$(feed))')

run: install ## Poll the feeds in FEEDS='...', or run the demo
	@$(BIN)/feedweir $(if $(QUOTED_FEEDS),run $(QUOTED_FEEDS),demo)

# There are more workers than a small machine has cores, since the deployed stacks' tests mostly wait.
WORKERS ?= 4
test: tools ## Run the tests
	$(BIN)/pytest -n $(WORKERS) --dist loadgroup $(ARGS)

SLOW_FOLDERS := deploy infra functions console faults neighbours tracing backends/aws
quick: dev ## Run most of the tests, on SQLite and in process, in about a minute
	$(BIN)/pytest -n 3 -m "not slow and not hypothesis" $(SLOW_FOLDERS:%=--ignore=tests/%) $(ARGS)

lint: dev ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: dev
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format .

docs: dev ## Write the manual's reference and the events' schemas from the code
	$(BIN)/python -m tests.reference
	$(BIN)/python -m tests.schemas

check: dev ## Run the black-box checks that sit beside the checkout
	@test -d $(CHECKS) || { echo "There is no $(CHECKS): make check CHECKS=..." >&2; exit 2; }
	$(BIN)/python $(CHECKS)/scenarios.py
	$(BIN)/python $(CHECKS)/schedule.py --product tests/benchmarks/schedule_policy.py --target 2.3 --per-feed 1.45
	$(BIN)/python $(CHECKS)/schedule.py --product tests/benchmarks/schedule_policy.py --lag 600 --target 2.05 --per-feed 1.3
	$(BIN)/python $(CHECKS)/corpus.py --speedup 10

# BENCH names some of tests/benchmarks; each takes a minute or more, and wants the machine to itself.
BENCH ?= faults kills cost speed startup scale
bench: dev ## Measure what docs/performance.md reports
	@failed=0; for name in $(BENCH); do echo "== $$name"; $(BIN)/python -m tests.benchmarks.$$name || failed=1; done; exit $$failed

fuzz: .venv/.atheris-$(ATHERIS_VERSION) ## Fuzz our parsers; ARGS='feeds --seconds 600' picks a target and its time
	$(BIN)/python -m tests.fuzz $(ARGS)

deploy: .tools/.cdk-$(CDK_VERSION) .venv/.cdk-installed ## Bootstrap, deploy and run the doctor; ARGS go to cdk deploy
	@$(BIN)/python infra/deploy.py $(CDK) $(BIN)/feedweir $(ARGS)

# What cdk.json runs.
cdk-app: .venv/.cdk-installed
	@$(BIN)/python -m feedweir_infra.app

emulate: $(EMULATOR) ## Deploy to an emulator on this machine, until Ctrl-C; ARGS=--no-schedule stops the clock
	@exec $(BIN)/python -m tests.deploy.emulate $(ARGS)

sam: dev .tools/sam/.installed ## Write SAM's template and environment file for the stack of a running `make emulate`
	@$(BIN)/python -m tests.deploy.sam

upgrade-test: $(EMULATOR) ## Upgrade an emulated stack from the commit FROM to this checkout, and check the result
	@test -n "$(FROM)" || { echo "Name the commit to upgrade from: make upgrade-test FROM=..." >&2; exit 2; }
	@exec $(BIN)/python -m tests.deploy.upgrade "$(FROM)"

install: .venv/.installed
dev: .venv/.dev-installed
tools: $(EMULATOR) .tools/sam/.installed .tools/lambdaric/.installed

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "feedweir needs Python 3.11 or later: make PYTHON=...")'
	@$(PYTHON) -m venv .tools/uv >&2
	@.tools/uv/bin/pip install --quiet uv==$(UV_VERSION) >&2

$(BIN)/python: | $(UV)
	@$(UV) venv --quiet --python .tools/uv/bin/python .venv

.venv/.installed: requirements.lock pyproject.toml | $(BIN)/python
	@echo "Installing feedweir into .venv" >&2
	@$(UV) pip install --quiet --python .venv --compile-bytecode --require-hashes -r requirements.lock
	@$(UV) pip install --quiet --python .venv --no-deps --editable .
	@touch $@

.venv/.cdk-installed: requirements-dev.lock .venv/.installed
	@echo "Installing CDK into .venv" >&2
	@$(UV) pip install --quiet --python .venv --compile-bytecode -r pyproject.toml --extra cdk -c requirements-dev.lock
	@touch $@

.venv/.dev-installed: requirements-dev.lock .venv/.cdk-installed
	@echo "Installing the test tools into .venv" >&2
	@$(UV) pip install --quiet --python .venv --compile-bytecode --require-hashes -r requirements-dev.lock
	@touch $@

.venv/.atheris-$(ATHERIS_VERSION): .venv/.dev-installed
	@echo "Installing atheris into .venv" >&2
	@$(UV) pip install --quiet --python .venv atheris==$(ATHERIS_VERSION)
	@touch $@

.tools/.cdk-$(CDK_VERSION):
	@echo "Installing the CDK CLI into .tools" >&2
	@npm install --loglevel=error --prefix .tools --no-save --no-audit --no-fund aws-cdk@$(CDK_VERSION) >&2
	@rm -f .tools/.cdk-*
	@touch $@

# The emulator runs the handlers on its own interpreter, so it gets Lambda's Python if this machine has it.
LAMBDA_PYTHON := import sys; from feedweir_infra.bundling.target import *; print(find_python(LAMBDA.python) or sys.executable)
.tools/ministack/.installed: tests/deploy/ministack.lock | .venv/.cdk-installed
	@echo "Installing the emulator into .tools" >&2
	@$(UV) venv --quiet --clear --python "$$($(BIN)/python -c '$(LAMBDA_PYTHON)')" $(@D)
	@$(UV) pip install --quiet --python $(@D) --compile-bytecode --require-hashes -r $<
	@touch $@

# SAM pins its dependencies exactly, so it cannot share an environment.
.tools/sam/.installed: tests/deploy/sam.lock | $(UV)
	@echo "Installing the SAM CLI into .tools" >&2
	@$(UV) venv --quiet --clear --python .tools/uv/bin/python $(@D)
	@$(UV) pip install --quiet --python $(@D) --require-hashes -r $<
	@touch $@

# Lambda's runtime client runs the bundles on the emulator's Python, but must not see the emulator's packages.
.tools/lambdaric/.installed: tests/deploy/lambdaric.lock .tools/ministack/.installed
	@echo "Installing Lambda's runtime client into .tools" >&2
	@rm -rf $(@D)
	@$(UV) pip install --quiet --python .tools/ministack --target $(@D) --require-hashes -r $<
	@touch $@

# A change to these invalidates every cached bundle, and several test workers would each build them again.
BUNDLE_INPUTS := $(wildcard infra/feedweir_infra/pins/*.txt infra/feedweir_infra/bundling/*.py)
.tools/.prefetched: $(BUNDLE_INPUTS) .venv/.dev-installed .tools/ministack/.installed
	@echo "Fetching what the tests bundle and install, so that they run offline" >&2
	@$(BIN)/python -m tests.deploy.prefetch
	@touch $@

# The other locks take their versions from the development one, so that what is tested is what is deployed.
COMPILE := $(UV) pip compile --quiet --universal --generate-hashes --python-version 3.11 --custom-compile-command "make lock"
BUNDLES := core chores api pages tracing
lock: $(UV) ## Pin the dependencies again; ARGS=--upgrade takes newer ones
	$(COMPILE) pyproject.toml --all-extras --group dev -o requirements-dev.lock $(ARGS)
	$(COMPILE) pyproject.toml -c requirements-dev.lock --no-annotate -o requirements.lock
	for name in $(BUNDLES); do \
	  $(COMPILE) --group $$name-bundle -c requirements-dev.lock --no-annotate -o infra/feedweir_infra/pins/$$name.txt || exit; \
	done
	for name in ministack sam lambdaric; do \
	  $(COMPILE) tests/deploy/$$name.in --no-annotate -o tests/deploy/$$name.lock $(ARGS) || exit; \
	done

clean:
	rm -rf .venv .tools .emulator cdk.out dist
