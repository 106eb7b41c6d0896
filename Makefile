PYTHON ?= python3
BIN := .venv/bin
CLAUDE_VERSION := 2.1.358
CLAUDE := .tools/claude-$(CLAUDE_VERSION)
REAL = real and not slow

.PHONY: run test test-real test-full lint bench constraints

run: .venv/.installed
	@docker info >/dev/null 2>&1 || scripts/need bwrap:bubblewrap
	@$(BIN)/acc demo --yes

test: .venv/.installed-dev
	@scripts/need bwrap:bubblewrap
	$(BIN)/pytest --numprocesses auto --quiet

# The real Claude Code and a real Docker engine, in a network that has only loopback. Needs root.
test-real: .venv/.installed-dev $(CLAUDE)/claude
	@scripts/need bwrap:bubblewrap socat:socat dockerd:docker.io debootstrap:debootstrap ip:iproute2
	$(BIN)/python -c 'from tests.support import docker_bed; docker_bed.root_file_system()'
	ACC_TEST_CLAUDE=$(abspath $(CLAUDE))/claude \
		unshare --net sh -c 'ip link set lo up && exec $(BIN)/pytest --quiet -m "$(REAL)"'

test-full: REAL = real
test-full: test test-real

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks.speed

# Pins the newest versions that pyproject.toml allows.
constraints: .venv/.created
	$(BIN)/pip install --quiet --upgrade --upgrade-strategy eager --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

.venv/.created:
	@scripts/need git:git $(PYTHON):python3
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "One Connect needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need :python3-venv
	$(PYTHON) -m venv .venv
	@touch $@

.venv/.installed: .venv/.created pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.installed-dev: .venv/.created pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.installed

# The package's own install script is not run: it only links the binary of this platform.
$(CLAUDE)/claude:
	@scripts/need npm:npm
	npm install --silent --ignore-scripts --prefix $(CLAUDE) @anthropic-ai/claude-code@$(CLAUDE_VERSION)
	cd $(CLAUDE) && ln -s "$$(ls node_modules/@anthropic-ai/claude-code-*/claude | head -n 1)" claude
