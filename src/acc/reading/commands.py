"""Decides whether a command is ordinary work, or waits for the owner.

The vendor's sandbox is the boundary. This catches what an agent plainly asks for; it cannot know
what a script will do.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from acc.reading import edits, git, paths, programs, risks
from acc.reading.arguments import after_options, has, names, operands, values
from acc.reading.calls import SHELLS, Call, calls
from acc.reading.risks import Risk
from acc.reading.shell import COMPUTED, Unclear

__all__ = ["Risk", "risk"]

_ANYWHERE = programs.READERS | programs.FILE_TOOLS
_FOLDER_OPTIONS = "-C --directory --prefix --cwd --dir --manifest-path"
_OUTPUT_OPTIONS = "-o --output --outDir --out-dir --outdir --outfile --target --target-dir --root"
_SECRETS = re.compile(
    rf"[/{COMPUTED}].*(?:/\.(?:ssh|aws|gnupg|kube|docker|netrc|git-credentials|config/gh|npmrc|pypirc|config/gcloud|azure)(?:/|$)"
    r"|/install-token$|/\.codex/auth|/\.claude/\.credentials)"
)
_HOOK_VARIABLE = re.compile(
    r"GIT_(?:DIR|WORK_TREE|COMMON_DIR|CONFIG\w*|SSH\w*|EXTERNAL_DIFF|\w*EDITOR|PAGER|ASKPASS)"
    r"|EDITOR|PAGER|BASH_ENV|LD_PRELOAD|DYLD_INSERT_LIBRARIES"
)
_AWK_COMMAND = re.compile(r'\bsystem *\(|\| *getline|\bprintf?\b[^|;}]{0,200}\| *"[a-z]')
_REACHES_OUT = re.compile(
    r"\b(?:subprocess|child_process|execa|pty|smtplib|ftplib|socket|Net::\w+|LWP|Deno\.Command"
    r"|(?:requests|httpx|axios|https?|net)\.(?:get|post|put|patch|delete|request|connect|client|Client)"
    r"|urlopen|urlretrieve|(?:system|popen|spawn\w*|exec[lv]\w*|exec\w*Sync|shell_exec|fetch) ?\("
    r"|(?<![.\w])(?:exec|eval) ?\(|require\(.(?:node:)?(?:https?|net).\))"
)
_CHECKS = names("test tests spec lint check")


def risk(command: str, worktree: str) -> Risk | None:
    """The gravest risk in the command, or None for ordinary work."""
    worktree = posixpath.normpath(worktree)
    try:
        found = calls(command, worktree)
    except Unclear as why:
        return Risk(str(why), False)
    return _gravest(each for call in found for each in _risks(call, worktree))


def _gravest(found: Iterable[Risk | None]) -> Risk | None:
    return max(filter(None, found), key=lambda each: each.irreversible, default=None)


def _risks(call: Call, worktree: str) -> Iterator[Risk | None]:
    if call.words:
        yield _program(call, worktree)
        yield _place(call, worktree)
    for path in edits.written(call):
        yield _write(path, call, worktree)
    for word in (*call.args, *call.reads):
        yield risks.CREDENTIALS if _SECRETS.match(word) else None
    for path in call.reads:
        yield risks.NETWORK if path.startswith(("/dev/tcp/", "/dev/udp/")) else None
    for name, value in call.environment.items():
        if _HOOK_VARIABLE.fullmatch(name) and value not in ("", ":", "true", "cat", "/dev/null"):
            yield Risk(f"sets {name}, which changes what other programs run", False)


def _write(path: str, call: Call, worktree: str) -> Risk | None:
    deletes = call.program in ("rm", "find")
    if paths.within(path, worktree):
        if ".git" in path.removeprefix(worktree).split("/"):
            return risks.GIT_CONFIG
        return risks.WIPE if call.program == "rm" and path == worktree else None
    if paths.is_scratch(path) and not paths.within(worktree, path):
        return None
    if call.program not in ("rm", "find", "mv", "chmod") and paths.is_ours(path, worktree):
        return None  # into the temp folder itself
    if COMPUTED in path and "$HOME" not in path:
        return risks.COMPUTED_PATH
    return risks.DELETE if deletes else risks.OUTSIDE


def _place(call: Call, worktree: str) -> Risk | None:
    """A tool may write wherever it runs, or is told to."""
    if call.program in _ANYWHERE:
        return None
    if call.program == "git":
        places = values(call.args, "--output")
        places += [] if git.only_reads(call.args) else [git.folder(call.args)]
    else:
        places = [".", *values(call.args, f"{_FOLDER_OPTIONS} {_OUTPUT_OPTIONS}")]
        places += operands(call.args) if call.program in ("venv", "virtualenv", "sqlite3") else []
    return None if all(paths.is_ours(call.path(x), worktree) for x in places) else risks.ELSEWHERE


def _program(call: Call, worktree: str) -> Risk | None:
    program, args = call.program, call.args
    if COMPUTED in call.path(call.words[0]) or re.search(f"[*?{COMPUTED}]", program):
        return risks.COMPUTED_COMMAND
    if known := programs.RISKY.get(program):
        return known
    if program == "git":
        return git.risk(args)
    if program in SHELLS or program in programs.INTERPRETERS or program in ("source", "."):
        return _interpreter(call, worktree)
    if program in programs.PACKAGE_MANAGERS:
        return _package_manager(program, args)
    if program in programs.TASK_RUNNERS:
        return _tasks(program, operands(args, ("-C", "-k", "--filter", "--tests")))
    if _runs_commands(program, args):
        return risks.COMPUTED_COMMAND
    if program == "pre-commit" and "install" in args:
        return risks.GIT_CONFIG
    if program == "kill":  # a job, or a pid that this same command noted
        ours = all(re.fullmatch(rf"%.*|{COMPUTED}\$[\w!]+{COMPUTED}", x) for x in operands(args))
        return None if ours and operands(args) else risks.SIGNAL
    if program in _ANYWHERE or program in programs.TOOLS:
        return None
    if call.launchers[-1:] == ["-m"]:
        return programs.RISKY.get(program.partition(".")[0]) or _named([program, *operands(args)])
    if re.match(r"[^@]*/|.*\.py$", call.words[0]):  # `@scope/name` is a package
        return _script(call, call.words, worktree)
    return risks.unknown(program)


def _runs_commands(program: str, args: Sequence[str]) -> bool:
    if program in ("awk", "gawk"):
        return any(map(_AWK_COMMAND.search, args))
    options = {"fd": "-x -X --exec --exec-batch", "rg": "--pre", "tar": "--to-command"}
    return has(args, options.get(program, ""))


def _interpreter(call: Call, worktree: str) -> Risk | None:
    is_shell = call.program not in programs.INTERPRETERS
    rest = after_options(call.args, ("-o", "-W", "-X", "-r", "--import", "--require", "-cp"))
    options = call.args[: len(call.args) - len(rest)]
    if has(options, "-n" if is_shell else "-c -e -E -p --eval --print --test --check"):
        return None if is_shell else _inline(call.args)  # a syntax check, or inline code
    if has(options, "--version --help"):
        return None
    if rest and rest[0] not in ("-", "/dev/stdin") and not (is_shell and has(options, "-s")):
        return _script(call, rest, worktree)
    if call.reads:
        return _script(call, call.reads, worktree)
    unseen = call.piped and call.stdin is None
    return risks.COMPUTED_COMMAND if is_shell or unseen else _inline([call.stdin or ""])


def _inline(code: Sequence[str]) -> Risk | None:
    """We cannot follow other languages, so code that could run or send anything is unclear."""
    return risks.INLINE if any(map(_REACHES_OUT.search, code)) else None


def _script(call: Call, words: Sequence[str], worktree: str) -> Risk | None:
    path, name = call.path(words[0]), posixpath.basename(words[0])
    if COMPUTED in path or path.startswith("/dev/fd/"):
        return risks.COMPUTED_COMMAND
    if not paths.is_ours(path, worktree):
        return risks.unknown(words[0])
    package = path.partition("/node_modules/")[2].partition("/")[0]
    known = programs.RISKY.get(name) or programs.RISKY.get(package)
    return known or _named([name, *_subcommands(words[1:])])


def _subcommands(args: Sequence[str]) -> list[str]:
    """Bare words and switches such as `--deploy`, but not files or sentences."""
    return [x for x in args if re.fullmatch(r"[\w:-]+", x) and x != "--release"]


def _package_manager(program: str, args: Sequence[str]) -> Risk | None:
    given = [x for x in operands(args, programs.MANAGER_OPTIONS) if not x.startswith("+")]
    if (program, *given[:1]) == ("uv", "pip"):
        given = given[1:]
    if not given:
        return None
    name, *rest = given
    installs = name in ("install", "i", "add", "uninstall", "remove", "rm", "update")
    if installs and has(args, "-g --global --user --system --break-system-packages"):
        return risks.OUTSIDE
    if (program in ("cargo", "go") and name == "install") or (name == "env" and "-w" in args):
        return risks.OUTSIDE
    if name == "version" and rest:
        return risks.REFS  # it tags
    if (
        name in programs.ORDINARY_SUBCOMMANDS
        or " ".join([program, *given[:2]]) in programs.ORDINARY
    ):
        return None
    if program == "uv" and name == "run":  # options before `run` hid it from `calls`
        return risks.COMPUTED_COMMAND
    if name in ("run", "run-script", "start", "task", "workspace"):
        return _tasks(program, rest[:1]) or _named([*rest[:1], *_subcommands(rest[1:])])
    if program in programs.RUN_ANY_SCRIPT and name not in programs.REGISTRY_SUBCOMMANDS:
        launched = rest[:1] if name in ("exec", "dlx") else []
        return _tasks(program, [name, *launched]) or _named([name, *_subcommands(rest)])
    return _named(given) or risks.unknown(f"{program} {name}")


def _task(program: str, task: str) -> Risk | None:
    if "=" in task:  # a variable
        return None
    return programs.RISKY_TASKS.get((program, task)) or programs.RISKY.get(task) or _named([task])


def _tasks(program: str, tasks: Sequence[str]) -> Risk | None:
    return _gravest(_task(program, task) for task in tasks)


def _named(words: Sequence[str]) -> Risk | None:
    """Goes by name: `deploy.sh` deploys, but `test_deploy.py` and `test deploy` only test it."""
    for word in words:
        if COMPUTED in word:
            return risks.COMPUTED_COMMAND
        parts = [part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", word)]
        checks = _CHECKS.intersection(parts[:1]) or re.search(r"[._](?:tests?|spec)\.\w+$", word)
        if checks and "and" not in parts:
            return None
        if found := _gravest(map(programs.RISKY_WORDS.get, parts)):
            return found
    return None
