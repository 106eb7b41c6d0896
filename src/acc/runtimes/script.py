"""The shell script that starts a command in any runtime, and the receipt that it prints.

It travels on standard input, so that no variable shows in a process list or a container's record.
The command's output goes to standard output. Standard error is left for the runtime's complaints
and our receipt, which is how a command's own exit code is told from a runtime that broke.
"""

import re
from shlex import quote

from acc.core.config import CheckSpec
from acc.runtimes import network
from acc.runtimes.protocol import HOME, INCOMING, WORKSPACE

VARIABLES = {
    "HOME": HOME,
    "USER": "check",
    "CI": "true",
    # The official Rust and Go images point these outside the folders that `prepare` keeps.
    "CARGO_HOME": f"{HOME}/.cargo",
    "GOPATH": f"{HOME}/go",
}

# Only real folders are merged. Anything else gives way, so no link is ever written through.
LAY_OVER = """\
lay_over() {
  chmod u+rwx "$2" || return
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    target="$2/${entry##*/}"
    if [ -d "$entry" ] && [ ! -L "$entry" ] && [ -d "$target" ] && [ ! -L "$target" ]; then
      lay_over "$entry" "$target" || return
    elif [ -e "$entry" ] || [ -L "$entry" ]; then
      if [ -d "$target" ] && [ ! -L "$target" ]; then chmod -R u+rwx "$target"; fi
      if [ -e "$target" ] || [ -L "$target" ]; then rm -rf "$target"; fi
      mv "$entry" "$target" || return
    fi
  done
}"""


def for_prepare(spec: CheckSpec) -> str:
    env, files = network.host_settings()
    setup = [
        f"mkdir -p {_start(spec)}",
        *(f"printf %s {quote(text)} > {quote(path)}" for path, text in files.items()),
    ]
    return _compose(setup, spec, spec.prepare, env | spec.env)


def for_check(spec: CheckSpec) -> str:
    setup = [
        f"if [ -d {INCOMING} ]; then lay_over {INCOMING} {WORKSPACE}; fi",
        f"unset {' '.join(network.PROXIES)}",
    ]
    return _compose(setup, spec, spec.command, spec.env)


def _start(spec: CheckSpec) -> str:
    return quote(f"{WORKSPACE}/{spec.folder}")


def _compose(setup: list[str], spec: CheckSpec, command: str, env: dict[str, str]) -> str:
    steps = [
        *setup,
        f"cd {_start(spec)}",
        "shell=$(command -v sh)",
        *(f"export {quote(f'{name}={value}')}" for name, value in {**VARIABLES, **env}.items()),
        'export PATH="$HOME/.local/bin:$PATH"',
        f'exec "$shell" -c {quote(command)} sh',
    ]
    # Process 1 gets only the signals that it handles, and some shells would exit on this one.
    return (
        f'trap : INT\n{LAY_OVER}\n({" && ".join(steps)}) </dev/null 2>&1\necho "acc-exit $?" >&2\n'
    )


def exit_code(stderr: str) -> int | None:
    receipts = re.findall(r"acc-exit (\d{1,3})$", stderr, re.MULTILINE)
    return int(receipts[-1]) if receipts else None
