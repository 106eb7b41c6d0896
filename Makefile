PYTHON ?= python3
BIN := .venv/bin
CLIS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 \
	opencode-ai@1.19.5
PNPM := pnpm@10.34.11
REAL = real and not slow

.PHONY: run test test-real test-full lint bench constraints

run: .venv/.installed
	@docker info >/dev/null 2>&1 || scripts/need bwrap:bubblewrap
	@$(BIN)/acc demo --yes

test: .venv/.installed-dev .tools/pnpm/.installed
	@scripts/need bwrap:bubblewrap git-lfs:git-lfs gpg:gnupg ssh-keygen:openssh-client
	$(BIN)/pytest --numprocesses auto --quiet

# The real coding tools and a real Docker engine, in a network that has only loopback. Needs root.
test-real: .venv/.installed-dev .tools/clis/.installed
	@scripts/need bwrap:bubblewrap socat:socat dockerd:docker.io debootstrap:debootstrap ip:iproute2 \
		git-lfs:git-lfs ssh-keygen:openssh-client
	$(BIN)/python -c 'from tests.support import docker_bed; docker_bed.root_file_system()'
	unshare --net sh -c 'ip link set lo up && exec $(BIN)/pytest --numprocesses 2 --quiet -m "$(REAL)"'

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

# Our own copies. Their install scripts only link a binary, which the tests find by themselves.
.tools/clis/.installed: Makefile
	@scripts/need npm:npm
	npm install --silent --ignore-scripts --prefix $(@D) $(CLIS)
	@touch $@

.tools/pnpm/.installed: Makefile
	@scripts/need npm:npm
	npm install --silent --ignore-scripts --prefix $(@D) $(PNPM)
	@touch $@
