"""What we know of programs by name. One that is in no table waits for the owner."""

from acc.reading import risks
from acc.reading.arguments import names
from acc.reading.risks import Risk


def _table(rows: dict[Risk, str]) -> dict[str, Risk]:
    return {name: risk for risk, row in rows.items() for name in names(row)}


RISKY = _table({
    risks.NETWORK: "curl wget ssh scp sftp rsync nc ncat netcat socat telnet ftp http https ping"
    " dig nslookup nmap ngrok cloudflared ftplib",
    risks.DEPLOY: "kubectl helm terraform tofu pulumi ansible ansible-playbook aws gcloud gsutil az"
    " vercel netlify fly flyctl heroku wrangler firebase serverless sls cdk sam railway kamal"
    " supabase",
    risks.MIGRATE: "flyway liquibase dbmate goose dropdb",
    risks.DATABASE: "psql mysql mongosh mongo redis-cli pg_restore",
    risks.PUBLISH: "twine semantic-release goreleaser release-it gh-pages",
    risks.MESSAGE: "mail mailx sendmail mutt msmtp slack smtplib",
    risks.FORGE: "gh glab hub",
    risks.PRIVILEGE: "sudo su doas pkexec",
    risks.CONTAINERS: "docker docker-compose podman nerdctl colima",
    risks.AGENT: "claude claude-code codex cursor cursor-agent agent gemini gemini-cli opencode"
    " aider copilot",
    risks.ENGINE: "acc one-connect",
    risks.SYSTEM: "apt apt-get dnf yum apk pacman brew snap systemctl launchctl service crontab"
    " shutdown reboot mount chown osascript",
    risks.SIGNAL: "pkill killall",
    risks.CREDENTIALS: "security gpg ssh-add ssh-keygen",
    risks.COMPUTED_COMMAND: "eval alias trap",
})  # fmt: skip

RISKY_WORDS = _table({
    risks.PUSH: "push",
    risks.DEPLOY: "deploy redeploy predeploy postdeploy rollout provision destroy ship promote",
    risks.MIGRATE: "migrate migration rollback flush",
    risks.DATABASE: "db dbshell",
    risks.PUBLISH: "publish unpublish release upload yank deprecate jib",
    risks.MESSAGE: "notify send announce tweet",
    risks.CONTAINERS: "docker",
    risks.CREDENTIALS: "login logout adduser",
})  # fmt: skip
"""In the name of a script, task or subcommand."""

RISKY_TASKS = {
    **{("alembic", task): risks.MIGRATE for task in ("upgrade", "downgrade", "stamp")},
    **{(runner, "install"): risks.OUTSIDE for runner in ("make", "ninja")},
    **{
        (runner, "apply"): risks.DEPLOY
        for runner in ("make", "just", "task", "npm", "pnpm", "yarn")
    },
    ("lerna", "version"): risks.PUSH,
}

READERS = names("""
    : [ test true false echo printf pwd cd pushd popd set unset shopt export declare local readonly
    typeset read for exit break continue wait jobs sleep type which whereis command hash umask
    ulimit env printenv date whoami id uname hostname nproc uptime free ps pgrep lsof df du getconf
    locale ls tree find fd stat file cat tac head tail less more nl wc od xxd hexdump strings bat
    grep egrep fgrep rg ag diff cmp comm sort uniq cut tr paste join column fold rev seq yes expr bc
    sed awk gawk jq yq basename dirname realpath readlink base64 iconv zcat cloc tokei xargs
    md5sum md5 sha1sum sha256sum shasum cksum mktemp
""")
FILE_TOOLS = names("""
    rm rmdir unlink mv cp ln install touch mkdir tee truncate chmod dd tar zip unzip gzip gunzip
""")
"""Like the readers, these may run anywhere: what counts is where they write."""

TOOLS = names("""
    pytest py.test unittest doctest mypy pyright basedpyright ty ruff black isort flake8 pylint
    bandit pyupgrade autopep8 yapf lint-imports pre-commit codespell venv virtualenv compileall
    py_compile sphinx-build tsc eslint prettier biome oxlint stylelint markdownlint jest vitest
    mocha ava playwright cypress esbuild webpack rollup tsup swc tailwindcss
    gofmt goimports golangci-lint staticcheck rustc rustfmt
    gcc g++ cc c++ clang clang++ clang-format clang-tidy ar nm objdump ldd
    ctest valgrind pkg-config javac kotlinc rspec rubocop phpunit phpstan shellcheck shfmt yamllint
    hadolint actionlint bats protoc sqlite3 patch apply_patch rimraf
""")
INTERPRETERS = names("python pypy node tsx ts-node ruby perl php lua java Rscript")
TASK_RUNNERS = names("""
    make gmake just task rake invoke tox nox ninja cmake meson bazel mvn mvnw gradle gradlew sbt
    turbo nx lerna vite next nuxt astro ng mkdocs coverage c8 nyc rails django-admin flask uvicorn
    prisma drizzle-kit knex alembic hatch
""")
"""Judged by the names of the tasks that they are given."""

PACKAGE_MANAGERS = names("""
    npm pnpm yarn bun deno pip uv poetry pipenv pdm cargo go bundle composer dotnet mix swift zig
""")
ORDINARY_SUBCOMMANDS = names("""
    install i ci add remove rm uninstall update upgrade sync lock restore require get fetch download
    dedupe prune rebuild vendor mod deps.get venv init new list ls show view info why explain tree
    freeze outdated audit metadata export pack package compile build check test t nextest bench vet
    clippy lint fmt format fix doc generate clean help version env insta
""")
ORDINARY = {"go tool cover", "go tool pprof", "uv python list", "uv python find", "npm config get"}
RUN_ANY_SCRIPT = names("pnpm yarn bun")
REGISTRY_SUBCOMMANDS = names("config link global owner access token dist-tag tag npm setup")
MANAGER_OPTIONS = names("""
    -C --prefix --cwd --dir --directory --project --manifest-path -w --workspace -F --filter
""")
