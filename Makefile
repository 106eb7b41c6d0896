# Graphify has no build for a later Python yet. All else runs on those too.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
CLIS := @anthropic-ai/claude-code@2.1.361 @openai/codex@0.182.0 @google/gemini-cli@0.72.0 \
	opencode-ai@1.19.6
PNPM := pnpm@12.31.0
OCTOKIT := @octokit/openapi@24.0.0
LINEAR := @linear/sdk@104.2.0
COMPOSE := docker-compose=5.5.1
REAL = real and not slow
DASHBOARD := src/acc/server/dashboard/index.html

.PHONY: run test test-real test-full lint dashboard bench constraints

# With no terminal to press Ctrl-C in, it answers for itself and leaves its engine up.
run: .venv/.installed $(DASHBOARD)
	@docker info >/dev/null 2>&1 || scripts/need bwrap:bubblewrap
	@if [ -t 0 ]; then $(BIN)/acc demo --open; else $(BIN)/acc demo --open --yes --keep; fi

test: .venv/.installed-dev .tools/pnpm/.installed .tools/schemas/.installed \
		web/node_modules/.installed $(DASHBOARD)
	@scripts/need bwrap:bubblewrap git-lfs:git-lfs gpg:gnupg ssh-keygen:openssh-client chromium:chromium
	$(BIN)/pytest --numprocesses auto --dist worksteal --quiet

# The real coding tools and a real Docker engine, in a network that has only loopback. Needs root.
test-real: .venv/.installed-dev .tools/clis/.installed .tools/compose/.installed
	@scripts/need bwrap:bubblewrap socat:socat dockerd:docker.io debootstrap:debootstrap ip:iproute2 \
		git-lfs:git-lfs ssh-keygen:openssh-client
	$(BIN)/python -c 'from tests.support import stack_bed; stack_bed.postgres_files()'
	unshare --net sh -c 'ip link set lo up && exec $(BIN)/pytest --numprocesses 2 --quiet -m "$(REAL)"'

test-full: REAL = real
test-full: test test-real

lint: .venv/.installed-dev web/node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/api_schema.py > web/openapi.json
	cd web && npm run --silent types && npm run --silent lint

dashboard: web/node_modules/.installed $(DASHBOARD)

bench: .venv/.installed-dev .tools/schemas/.installed $(DASHBOARD)
	@scripts/need chromium:chromium
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.dashboard
	$(BIN)/python -m benchmarks.trackers
	$(BIN)/python -m benchmarks.context

# Pins the newest versions that pyproject.toml allows.
constraints: .venv/.created
	$(BIN)/pip install --quiet --upgrade --upgrade-strategy eager --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

.venv/.created:
	@scripts/need git:git $(PYTHON):python3 npm:npm
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo "One Connect needs Python 3.14 or later. Name one: make PYTHON=python3.15"; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need :python3-venv
	$(PYTHON) -m venv .venv
	@touch $@

.venv/.installed: .venv/.created pyproject.toml constraints.txt web/package-lock.json
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.installed-dev: .venv/.created pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.installed

# Installing the package builds it too, with only the packages that a build needs.
$(DASHBOARD): web/index.html web/vite.config.ts $(shell find web/src -type f ! -name schema.d.ts)
	cd web && npm run --silent build

web/node_modules/.installed: web/package-lock.json .venv/.installed-dev
	cd web && npm ci --silent --ignore-scripts
	@touch $@

# Our own copies. Their install scripts only link a binary, which the tests find by themselves.
.tools/clis/.installed: Makefile
	@scripts/need npm:npm
	npm install --silent --ignore-scripts --prefix $(@D) $(CLIS)
	@touch $@

# Debian 12 has only Compose 1.
.tools/compose/.installed: Makefile
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches Compose."; exit 1; }
	rm -rf $(@D) && micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge $(COMPOSE)
	@touch $@

.tools/pnpm/.installed: Makefile
	@scripts/need npm:npm
	npm install --silent --ignore-scripts --prefix $(@D) $(PNPM)
	node $(@D)/node_modules/pnpm/install.js
	@touch $@

# GitHub's OpenAPI file and Linear's schema, which the fake trackers are held to.
.tools/schemas/.installed: Makefile .venv/.created
	rm -rf $(@D) && mkdir -p $(@D)
	cd $(@D) && tar xzf $$(npm pack --silent $(OCTOKIT)) package/generated/api.github.com.json
	cd $(@D) && tar xzf $$(npm pack --silent $(LINEAR)) && mv package/generated/*.json github.json
	$(BIN)/python tests/vendor/linear_sdl.py $(@D)/package > $(@D)/linear.graphql
	rm -r $(@D)/package $(@D)/*.tgz
	@touch $@
