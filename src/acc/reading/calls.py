"""Every program that a shell command may start, seen through whatever wraps it."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from acc.reading import paths, shell
from acc.reading.arguments import after_options, has, names, operands, values
from acc.reading.shell import COMPUTED, Command, Unclear

MAX_CALLS = 500
SHELLS = names("sh bash zsh dash ksh")

_UNKNOWN = f"{COMPUTED}?{COMPUTED}"
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.S)
_DECLARES = names("export declare local readonly typeset")
_LISTERS = names("find fd grep rg ls git sort uniq head tail")
_CANNOT_FAIL = names("cd pushd popd set export source . echo printf true :")
_FILTERS = names("tail tee cat")

# Programs that run the rest of their arguments, and their options that take a value.
_TRANSPARENT = {
    "builtin": "",
    "command": "",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n",
    "nohup": "",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
}
_UV = "-p --python -w --with --from --extra --group --package --project --directory --env-file"
_LAUNCHERS = {
    **dict.fromkeys(("uv run", "uvx"), _UV),
    **dict.fromkeys(("npx", "bunx", "npm exec", "npm x"), "-p --package -w --workspace"),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x"), "--package"),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), ""),
    **dict.fromkeys(("conda run", "micromamba run"), "-n --name -p --prefix"),
    **dict.fromkeys(("cross-env", "xvfb-run"), ""),
    "xargs": "-I -n -P -L -d -s -E -a",
}


@dataclass(frozen=True)
class Call:
    folder: str
    words: Sequence[str] = ()
    launchers: Sequence[str] = ()
    """The words before it that choose its environment, such as `uv run`."""
    environment: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    """Shell variables, as the paths that they stand for."""
    writes: Sequence[str] = ()
    reads: Sequence[str] = ()
    stdin: str | None = None
    piped: bool = False
    listed: bool = False
    """What is piped in names only files under its folder."""
    proved: bool = True
    """If the whole command succeeded, this ran and succeeded."""
    blamed: bool = True
    """If the whole command failed, this did."""

    @property
    def program(self) -> str:
        name = posixpath.basename(self.words[0]) or self.words[0] if self.words else ""
        return re.sub(r"(?<=^python)[\d.]+$|(?<=^pip)[\d.]+$|(?<=.)@[\w.^~-]+$", "", name)

    @property
    def args(self) -> Sequence[str]:
        return self.words[1:]

    def path(self, word: str) -> str:
        return paths.resolve(word, self.folder, self.variables)


def calls(text: str, worktree: str) -> list[Call]:
    """In the order written. Raises `Unclear`."""
    state = _Shell(variables={"(git rev-parse --show-toplevel)": worktree})
    found = list(islice(_script(shell.parse(text), Call(worktree), state, 0), MAX_CALLS + 1))
    if len(found) > MAX_CALLS:
        raise Unclear("is too long to read")
    return found


@dataclass
class _Shell:
    """What one command leaves for the next."""

    folder: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    exported: dict[str, str] = field(default_factory=dict)
    pipefail: bool = False
    errexit: bool = False
    may_have_left: bool = False

    def fork(self) -> _Shell:
        return replace(self, variables=dict(self.variables), exported=dict(self.exported))

    def set_options(self, args: Sequence[str]) -> None:
        on = not any(arg.startswith("+") for arg in args)
        args = [arg.replace("+", "-") for arg in args]
        self.pipefail = on if "pipefail" in args else self.pipefail
        self.errexit = on if has(args, "-e errexit") else self.errexit

    def assign(self, name: str, value: str, call: Call) -> None:
        # Which of two assignments ran depends on what happened, so a second one is unknown.
        known = name not in self.variables and not re.search(r"\s", value.partition(COMPUTED)[0])
        path = call.path(value) if COMPUTED in value else value
        self.variables[name] = path if known else _UNKNOWN


def _script(commands: list[Command], outer: Call, state: _Shell, depth: int) -> Iterator[Call]:
    if depth > shell.MAX_DEPTH:
        raise Unclear("is nested too deeply to read")
    lists = _split(commands, ";", "&")
    for chain in lists:
        last, waited = chain is lists[-1], chain[-1].then != "&"
        pipelines = _split(chain, "&&", "||", ";", "&")
        fallible = [each for each in pipelines if not _cannot_fail(each)]
        # Success says nothing of what came before the last `||`, or directly after it.
        ors = [index for index, each in enumerate(pipelines) if each[-1].then == "||"]
        sure_from = ors[-1] + 2 if ors else 0
        for index, pipeline in enumerate(pipelines):
            counts = last or (state.errexit and len(pipelines) == 1)
            proved = waited and counts and index >= sure_from and not state.may_have_left
            blamed = last and proved and len(fallible) == 1 and fallible[0] is pipeline
            if blamed and state.errexit:
                blamed = all(_cannot_fail([each]) for earlier in lists[:-1] for each in earlier)
            context = replace(outer, proved=outer.proved and proved, blamed=outer.blamed and blamed)
            yield from _pipeline(pipeline, context, state, depth)


def _split(commands: list[Command], *operators: str) -> list[list[Command]]:
    groups: list[list[Command]] = [[]]
    for command in commands:
        groups[-1].append(command)
        if command.then in operators:
            groups.append([])
    return [group for group in groups if group]


def _cannot_fail(pipeline: list[Command]) -> bool:
    return all(each.words and each.words[0] in _CANNOT_FAIL for each in pipeline)


def _pipeline(commands: list[Command], outer: Call, state: _Shell, depth: int) -> Iterator[Call]:
    listed = True  # so far
    only_filtered = all(each.words and each.words[0] in _FILTERS for each in commands[1:])
    for index, command in enumerate(commands):
        shown = not commands[0].negated and (state.pipefail or command is commands[-1])
        call = replace(
            outer,
            folder=state.folder or outer.folder,
            words=command.words,
            environment={**outer.environment, **state.exported},
            variables=dict(state.variables),
            writes=command.writes,
            reads=command.reads,
            stdin=command.stdin,
            piped=outer.piped or index > 0,
            listed=listed if index else outer.listed,
            proved=outer.proved and shown,
            blamed=outer.blamed and shown and index == 0 and only_filtered,
        )
        alone = len(commands) == 1 and command.then != "&"
        yield from _command(command, call, state if alone else state.fork(), depth)
        listed = listed and call.program in _LISTERS and _are_local(call.args, call)


def _are_local(words: Sequence[str], call: Call) -> bool:
    return all(paths.within(call.path(word), call.folder) for word in words)


def _command(command: Command, call: Call, state: _Shell, depth: int) -> Iterator[Call]:
    hidden = replace(call, proved=False, blamed=False)
    for commands in command.substitutions:
        yield from _script(commands, hidden, state.fork(), depth + 1)
    if command.kind == "simple":
        yield from _unwrap(call, state, depth)
        return
    yield call  # its redirects
    context = hidden if command.kind == "branch" else call
    inner = state.fork() if command.kind == "subshell" else state
    yield from _script(command.body, context, inner, depth + 1)


def _unwrap(call: Call, state: _Shell, depth: int) -> Iterator[Call]:
    if depth > shell.MAX_DEPTH:
        raise Unclear("is nested too deeply to read")
    assigned = _assignments(call.words)
    call = replace(
        call,
        words=call.words[len(assigned) :],
        environment={**call.environment, **dict(assigned)},
    )
    if not call.words:
        for name, value in assigned:
            state.assign(name, value, call)
    if inner := _wrapped(call):
        state.may_have_left |= call.program == "exec"
        yield from _unwrap(inner, state, depth + 1)
    elif call.program in SHELLS and (script := _inline_script(call)) is not None:
        yield replace(call, words=())  # its redirects
        child = _Shell(variables=dict(call.variables))
        child.set_options(call.args[: len(call.args) - len(_shell_operands(call))])
        yield from _script(shell.parse(script, depth + 1), call, child, depth + 1)
    else:
        yield _note(call, state)
        for found in _run_by_find(call):
            yield from _unwrap(found, state.fork(), depth + 1)


def _assignments(words: Sequence[str]) -> list[tuple[str, str]]:
    return [(each[1], each[2]) for each in takewhile(bool, map(_ASSIGNMENT.match, words)) if each]


def _wrapped(call: Call) -> Call | None:
    program, args = call.program, call.args
    if program == "python":
        if args and re.match(r"-m\w", args[0]):
            args = ["-m", args[0][2:], *args[1:]]
        options = args[: len(args) - len(after_options(args, ("-W", "-X")))]
        if "-m" not in options or "-c" in options:
            return None
        words = args[args.index("-m") + 1 :]
        return replace(call, words=words, launchers=[*call.launchers, call.words[0], "-m"])
    if args and f"{program} {args[0]}" in _LAUNCHERS:
        program, args = f"{program} {args[0]}", args[1:]
    valued = _TRANSPARENT.get(program, _LAUNCHERS.get(program))
    if valued is None:
        return None
    words = after_options(args, names(valued))
    options = args[: len(args) - len(words)]
    if program == "command" and has(options, "-v -V"):
        return None
    if program == "env" and has(options, "-S --split-string"):
        raise Unclear("runs a computed command")
    if program == "timeout":
        words = words[1:]
    if not words:
        return None
    if program == "xargs":
        words = _with_input(words, options, "./*" if call.listed else _UNKNOWN)
    if program in _LAUNCHERS:
        call = replace(call, launchers=[*call.launchers, program, *options])
    folders = values(options, "-C --chdir --directory")
    folder = call.path(folders[-1]) if folders else call.folder
    return replace(call, words=words, folder=folder)


def _with_input(words: Sequence[str], options: Sequence[str], found: str) -> list[str]:
    marks = values(options, "-I") or [each[2:] for each in options if each.startswith("-I")]
    if marks and marks[0]:
        return [word.replace(marks[0], found) for word in words]
    return [*words, found]


def _shell_operands(call: Call) -> Sequence[str]:
    args = [re.sub(r"^\+", "-", arg) for arg in call.args]
    return after_options(args, {arg for arg in args if re.fullmatch(r"-\w*o", arg)})


def _inline_script(call: Call) -> str | None:
    rest = _shell_operands(call)
    if has(call.args[: len(call.args) - len(rest)], "-c"):
        return rest[0] if rest else None
    return None if rest else call.stdin


def find_roots(call: Call) -> list[str]:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P")]
    return list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args)) or ["."]


def _run_by_find(call: Call) -> Iterator[Call]:
    rest = iter(call.args if call.program == "find" else ())
    for arg in rest:
        if arg in ("-exec", "-execdir", "-ok", "-okdir"):
            words = list(takewhile(lambda word: word not in (";", "+"), rest))
            for root in find_roots(call):
                found = [word.replace("{}", f"{root}/*") for word in words]
                yield replace(call, words=found, writes=(), proved=False, blamed=False)


def _note(call: Call, state: _Shell) -> Call:
    """Applies what a builtin does to the shell."""
    program, args = call.program, call.args
    if program in ("cd", "pushd", "popd"):
        state.folder = call.path((operands(args) or [_UNKNOWN])[0])
    elif program == "set":
        state.set_options(args)
    elif program == "for" and args:
        value = "*" if args[2:] and _are_local(args[2:], call) else _UNKNOWN
        state.assign(args[0], value, call)
    elif program == "read":
        state.variables.update(dict.fromkeys(operands(args), "*" if call.listed else _UNKNOWN))
    elif program in _DECLARES:
        for name, value in _assignments(operands(args)):
            state.assign(name, value, call)
            state.exported[name] = value
        return replace(call, environment={**call.environment, **state.exported})
    elif program == "trap" or (program == "exit" and not re.match("[1-9]", "".join(args))):
        state.may_have_left = True
    return call
