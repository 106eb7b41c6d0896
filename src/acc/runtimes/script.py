"""The shell script that starts a command in any runtime, and the receipt that it prints.

It travels on standard input, so that no variable shows in a process list or a container's record.
The command's output goes to standard output. Standard error is left for the runtime's complaints,
test reports and our receipt, which is how a command's exit code is told from a runtime that broke.
"""

import re
from shlex import quote

from acc.core.config import CheckSpec
from acc.runtimes import channel, network, steps
from acc.runtimes.protocol import HOME, INCOMING, WORKSPACE

VARIABLES = {
    "HOME": HOME,
    "USER": "check",
    "CI": "true",
    # The official Rust and Go images point these outside the folders that `prepare` keeps.
    "CARGO_HOME": f"{HOME}/.cargo",
    "GOPATH": f"{HOME}/go",
}

MARK = f"/tmp/.{channel.LAST_STEP}"
_WILDCARD = re.compile(r"([*?]|\[!?[\w.-]+\])")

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
    if not spec.reports:
        return _compose(setup, spec, spec.command, spec.env)
    # Only what this run writes may count, not what was committed or prepared.
    globs = [(n, glob) for n, glob in enumerate(spec.reports) if glob != channel.GO_OUTPUT]
    setup += [_each_report(spec, glob, 'rm -f "$file"') for _, glob in globs]
    sending = [_each_report(spec, glob, f'send {n} "$file"') for n, glob in globs]
    sending.append(f"if [ -e {MARK} ]; then echo {channel.LAST_STEP}; fi")
    command = spec.command
    if parts := steps.split(command):
        command = f"{parts[0]} : >{MARK} && {parts[1]}"
    return _compose(setup, spec, command, spec.env, after="\n".join([channel.SEND, *sending]))


def _each_report(spec: CheckSpec, glob: str, action: str) -> str:
    pieces = enumerate(_WILDCARD.split(glob))
    pattern = "".join(piece if index % 2 else quote(piece) for index, piece in pieces)
    body = f'if [ -f "$file" ]; then {action} || exit; fi'
    return f"(cd {_start(spec)} && for file in ./{pattern}; do {body}; done)"


def _start(spec: CheckSpec) -> str:
    return quote(f"{WORKSPACE}/{spec.folder}")


def _compose(
    setup: list[str], spec: CheckSpec, command: str, env: dict[str, str], after: str = ""
) -> str:
    chain = [
        *setup,
        f"cd {_start(spec)}",
        "shell=$(command -v sh)",
        *(f"export {quote(f'{name}={value}')}" for name, value in {**VARIABLES, **env}.items()),
        'export PATH="$HOME/.local/bin:$PATH"',
        f'exec "$shell" -c {quote(command)} sh',
    ]
    lines = [
        # Process 1 gets only the signals that it handles, and some shells would exit on this one.
        "trap : INT",
        LAY_OVER,
        f"({' && '.join(chain)}) </dev/null 2>&1",
        f'{{ code=$?\n{after}\necho "acc-exit $code"\n}} >&2\n',
    ]
    return "\n".join(lines)
