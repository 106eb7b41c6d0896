"""Read `acc.toml`. Whatever is wrong with it is one line that names the key, with the remedy."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, get_args
from urllib.parse import urlsplit

import msgspec
from msgspec import inspect

from acc import plugins
from acc.context import beneath
from acc.core.config import (
    CONFIG_FILE,
    SUBSCRIPTION,
    AgentConfig,
    ChecksConfig,
    CheckTable,
    Config,
    ContextConfig,
    ProjectConfig,
    ProviderConfig,
)
from acc.core.scope import matching
from acc.errors import Refusal
from acc.redaction import Redactor

MAX_BYTES = 1_000_000

Key = tuple[str, ...]

_PROJECT_KEY = re.compile(r"[A-Z][A-Z0-9]{0,9}")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
# A long unbroken run of letters and digits is a key, even one of a make that we do not know.
_VARIABLE = re.compile(r"(?!.*[A-Za-z0-9]{20})[A-Za-z_][A-Za-z0-9_]*")
_REPOSITORY = re.compile(r"[\w-]+/(?!\.+$|.*\.git$)[\w.-]+", re.ASCII)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
# The rules of git-check-ref-format(1), for a branch's short name.
_BAD_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[./]$|^(@|HEAD)$|^refs/"
)


def load(root: Path) -> Config:
    return parse(read(root))


def read(root: Path) -> str:
    try:
        with (root / CONFIG_FILE).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise _bad_file(f"cannot be read: {error.strerror}", "Make it a readable file.") from None
    if len(content) > MAX_BYTES:
        raise _bad_file("is over 1 MB", "Keep only settings in it.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _bad_file(f"is not UTF-8 text (at line {line})", "Save it as UTF-8.") from None


def parse(text: str) -> Config:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        reason = Redactor().text(str(error))
        raise _bad_file(f"is not valid TOML: {reason}", "Correct the syntax there.") from None
    # First, so that no later message can quote a secret.
    _check_text(document)
    # Before the other keys, which may be those of a tracker that we do not have.
    if isinstance(tracker := document.get("tracker"), dict) and isinstance(
        tracker.get("kind"), str
    ):
        _check_choice(("tracker", "kind"), tracker["kind"], plugins.installed("trackers"))
    _check_table((), document, Config)
    config = msgspec.convert(document, Config)
    _check_project(config.project)
    _check_checks(config.checks)
    _check_names(("agents",), config.agents)
    for name, provider in config.providers.items():
        _check_provider(("providers", name), provider)
    for name, agent in config.agents.items():
        _check_agent(("agents", name), agent, config)
    _check_names(("outbound",), config.outbound)
    for name, channel in config.outbound.items():
        _check_variables(("outbound", name, "url_env"), [channel.url_env])
    _check_names(("quality",), config.quality)
    _check_globs(("worktrees", "copy"), [glob.removeprefix("/") for glob in config.worktrees.copy])
    _check_variables(("notifications", "apprise_env"), config.notifications.apprise_env)
    _check_context(config.context)
    _check_inside(("stack", "files"), config.stack.files or ())
    _check_variables(("stack", "env"), config.stack.env)
    _check_tracker(config, document.get("tracker", {}))
    return config


def _bad_file(problem: str, remedy: str) -> Refusal:
    return Refusal("bad_config", f"{CONFIG_FILE} {problem}.", remedy)


def _bad(key: Key, problem: str, remedy: str) -> Refusal:
    name = ".".join(part if _PLAIN_NAME.fullmatch(part) else _quote(part) for part in key)
    return Refusal("bad_config", f"{CONFIG_FILE}: {name or 'the top level'} {problem}.", remedy)


def _quote(text: str) -> str:
    """In ASCII, so that a line break or a look-alike character shows as what it is."""
    return json.dumps(text if len(text) <= 60 else f"{text[:57]}...")


def _nearest(word: str, known: Collection[str]) -> str | None:
    close = get_close_matches(word.lower(), known)
    # Swapped letters first: difflib takes "modle" for "mode".
    return min(close, key=lambda name: sorted(name) != sorted(word.lower()), default=None)


def _strings(document: dict[str, Any]) -> Iterator[tuple[Key, str]]:
    """Every name and text value. A name comes before any key that contains it."""
    pending: list[tuple[Key, object]] = [((), document)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
        elif isinstance(value, dict):
            yield from ((key, name) for name in value)
            pending += [((*key, name), item) for name, item in value.items()]


def _check_text(document: dict[str, Any]) -> None:
    redactor = Redactor()
    for key, text in _strings(document):
        if redactor.text(text) != text:
            raise _bad(
                key,
                "holds what looks like a secret, and settings are kept in the event log",
                "Remove it. A key belongs in an environment variable; give only its name here.",
            )
        if "\0" in text:
            raise _bad(key, "holds a NUL character", "Remove it.")
        if "\xa0" in text:  # as pasted from a web page; a shell would not split words there
            raise _bad(key, "holds a no-break space", "Type an ordinary space in its place.")


def _check_shape(key: Key, value: Any, hint: Any) -> None:
    """Table by table, since msgspec leaves agents' and checks' names out of its messages."""
    kind = inspect.type_info(hint)
    options = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
    tables = [option.cls for option in options if isinstance(option, inspect.StructType)]
    if isinstance(value, dict) and tables:
        _check_table(key, value, tables[0])
    elif isinstance(value, dict) and isinstance(kind, inspect.DictType):
        for name, item in value.items():
            _check_shape((*key, name), item, get_args(hint)[1])
    elif isinstance(value, str) and isinstance(options[0], inspect.LiteralType):
        _check_choice(key, value, list(map(str, options[0].values)))
    else:
        try:
            msgspec.convert(value, hint)
        except msgspec.ValidationError:
            wanted = " or ".join(filter(None, map(_describe, options)))
            raise _bad(key, f"cannot be {_show(value)}", f"Make it {wanted}.") from None


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.StructType() | inspect.DictType():
            return "a table"
        case inspect.VarTupleType(item_type=inspect.LiteralType()):
            return "a list of those"
        case inspect.VarTupleType():
            return 'a list of non-empty texts, like ["a", "b"]'
        case inspect.StrType():
            return "non-empty text in quotes" if kind.min_length else "text in quotes"
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            limits = {"above": kind.gt, "from": kind.ge, "up to": kind.le}
            said = [f"{word} {limit:.10g}" for word, limit in limits.items() if limit is not None]
            return f"{' '.join([noun, *said])}, without quotes"
    return ""


def _show(value: Any) -> str:
    match value:
        case dict():
            return "a table"
        case list():
            return "this list"
        case str():
            return "text" if value else "empty"
    return str(value).lower()[:40]


def _check_table(key: Key, table: dict[str, Any], struct: type[msgspec.Struct]) -> None:
    fields = {field.encode_name: field for field in msgspec.structs.fields(struct)}
    for name, value in table.items():
        if name not in fields:
            raise _bad((*key, name), "is not a known key", _instead_of(name, value, fields))
        _check_shape((*key, name), value, fields[name].type)
    for name, field in fields.items():
        if field.required and name not in table:
            raise _bad((*key, name), "is missing", "Add it.")


def _instead_of(name: str, value: Any, known: Collection[str]) -> str:
    """A key is as often under the wrong heading as it is misspelt."""
    if not isinstance(value, dict):
        for heading, names in _headings((), inspect.type_info(Config)):
            if name in names:
                return f"It belongs under [{'.'.join(heading)}]. Known here: {', '.join(known)}."
    if nearest := _nearest(name, known):
        return f"Did you mean {nearest}?"
    if "required" in known and isinstance(value, str):
        return "A check belongs under [checks.required]."
    return f"Remove it, or use one of: {', '.join(known)}."


def _headings(key: Key, kind: inspect.Type) -> Iterator[tuple[Key, list[str]]]:
    match kind:
        case inspect.StructType():
            if key:
                yield key, [field.encode_name for field in kind.fields]
            for field in kind.fields:
                yield from _headings((*key, field.encode_name), field.type)
        case inspect.DictType():
            yield from _headings((*key, "NAME"), kind.value_type)
        case inspect.UnionType():
            for option in kind.types:
                yield from _headings(key, option)


def _check_choice(key: Key, value: str, known: Collection[str], or_else: str = "") -> None:
    if value not in known:
        nearest = _nearest(value, known)
        choices = f"Use one of: {', '.join(sorted(known))}{or_else}."
        remedy = f"Did you mean {_quote(nearest)}?" if nearest else choices
        raise _bad(key, f"is {_quote(value)}, which is not known", remedy)


def _check_names(key: Key, names: Iterable[str]) -> None:
    """They go in branch and file names, where macOS ignores case."""
    seen: dict[str, str] = {}
    for name in names:
        if not _PLAIN_NAME.fullmatch(name):
            raise _bad(
                (*key, name),
                "is not a plain name",
                "Use up to 40 letters, digits, - and _, starting with a letter or digit.",
            )
        if (first := seen.setdefault(name.lower(), name)) != name:
            raise _bad((*key, name), f"differs from {first} only in case", "Rename one of them.")


def _check_variables(key: Key, names: Iterable[str]) -> None:
    if not all(map(_VARIABLE.fullmatch, names)):
        raise _bad(
            key,
            "holds something that is not the name of an environment variable",
            "Give the name alone, like MY_MODEL_KEY, and keep a key itself in that variable.",
        )


def _check_inside(key: Key, paths: Iterable[str]) -> None:
    for path in paths:
        if path.startswith(("/", "~/")) or ".." in PurePosixPath(path).parts:
            raise _bad(
                key,
                f"has {_quote(path)}, which leaves the repository",
                "Give a path from the repository's root, without `..`.",
            )


def _check_globs(key: Key, globs: Sequence[str]) -> None:
    _check_inside(key, globs)
    for glob in globs:
        try:
            matching([glob], [])
        except ValueError, re.error:
            problem = f"has {_quote(glob)}, which is not a valid glob"
            raise _bad(key, problem, "Write it as in .gitignore, with / between folders.") from None


def _check_project(project: ProjectConfig) -> None:
    if not _PROJECT_KEY.fullmatch(project.key):
        raise _bad(
            ("project", "key"),
            f"cannot be {_quote(project.key)}",
            "Use 1 to 10 upper-case letters and digits, starting with a letter, like ACC.",
        )
    key, branch = ("project", "integration_branch"), project.integration_branch
    if _BAD_BRANCH.search(branch):
        raise _bad(
            key,
            f"is {_quote(branch)}, which is not a valid branch name",
            'Use a name like "integration".',
        )
    if any(fnmatchcase(branch.lower(), name.lower()) for name in project.protected_branches):
        raise _bad(
            key,
            f"is {_quote(branch)}, which is a protected branch",
            "Name a branch that only One Connect will move, and merge from it yourself.",
        )


def _check_checks(checks: ChecksConfig) -> None:
    _check_choice(("checks", "runtime"), checks.runtime, plugins.installed("runtimes"))
    _check_globs(("checks", "prepare_inputs"), checks.prepare_inputs)
    _check_variables(("checks", "env"), checks.env)
    _check_names(("checks", "required"), checks.required)
    for name, check in checks.required.items():
        key = ("checks", "required", name)
        if not checks.spec(name, check).command.strip():
            raise _bad(key, "has a blank command, which would always pass", "Give it a command.")
        if isinstance(check, CheckTable):
            _check_inside((*key, "folder"), [check.folder])
            _check_globs((*key, "prepare_inputs"), check.prepare_inputs or ())
            _check_globs((*key, "paths"), check.paths)
            _check_variables((*key, "env"), check.env)
            _check_reports(key, check)
            if check.services and checks.runtime == "bubblewrap":
                remedy = 'Under [checks], set `runtime = "docker"` and an `image`.'
                raise _bad((*key, "services"), "needs containers, and bubblewrap has none", remedy)


def _check_reports(key: Key, check: CheckTable) -> None:
    if check.known_failures and not check.reports:
        raise _bad(
            (*key, "known_failures"),
            "needs `reports`, which tell a known failure from a new one",
            'Have the command write JUnit XML, and name it, as in reports = ["junit.xml"].',
        )
    for glob in check.reports:
        if glob.startswith(("/", "~/")) or "**" in glob or ".." in PurePosixPath(glob).parts:
            raise _bad(
                (*key, "reports"),
                f"has {_quote(glob)}, which is not a shell glob inside the check's folder",
                'Write it like "reports/*.xml", with a * for each level and no `..`.',
            )


def _check_context(context: ContextConfig) -> None:
    for name, paths in (("folders", context.folders), ("notes", [context.notes])):
        for path in filter(None, paths):
            is_odd = path.startswith("~") or (re.search(r"[\\#|\[\]^]", path) and name == "notes")
            if is_odd or not beneath.is_plain(path.removesuffix("/")):
                problem = f"has {_quote(path)}, which is not a plain folder inside the vault"
                raise _bad(("context", name), problem, 'Write it like "Projects/Shop".')


def _check_provider(key: Key, provider: ProviderConfig) -> None:
    if key[-1] == SUBSCRIPTION:
        raise _bad(key, "takes the name of the built-in provider", "Give it another name.")
    if not provider.base_url and not provider.key_env:
        raise _bad(key, "has neither base_url nor key_env", "Set one of them, or both.")
    if provider.key_env:
        _check_variables((*key, "key_env"), [provider.key_env])
    if provider.base_url and not _is_plain_url(provider.base_url):
        raise _bad(
            (*key, "base_url"),
            "is not an http or https URL free of credentials",
            'Write it like "http://127.0.0.1:8080", and name the variable with the key in key_env.',
        )


def _check_tracker(config: Config, given: dict[str, Any]) -> None:
    tracker = config.tracker
    if given and "kind" not in given:
        raise _bad(("tracker", "kind"), "is missing", 'Add kind = "github", or "linear".')
    if tracker.kind == "local":
        return
    if tracker.kind == "github" and not _REPOSITORY.fullmatch(tracker.repo):
        problem = f"cannot be {_quote(tracker.repo)}" if tracker.repo else "is missing"
        raise _bad(("tracker", "repo"), problem, 'Write it like "owner/name".')
    for name in {"github": ("team", "project"), "linear": ("repo",)}.get(tracker.kind, ()):
        if getattr(tracker, name):
            raise _bad(("tracker", name), f"means nothing to {tracker.kind}", "Remove it.")
    if url := tracker.api_url:
        if not _is_plain_url(url):
            problem = "is not an http or https URL free of credentials"
            raise _bad(("tracker", "api_url"), problem, "Correct it, or leave it out.")
        if urlsplit(url).scheme == "http" and urlsplit(url).hostname not in _THIS_MACHINE:
            problem = "would send the token over the network unencrypted"
            raise _bad(("tracker", "api_url"), problem, "Use https.")
    variable = tracker.token_env or plugins.load("trackers", tracker.kind).token_env
    _check_variables(("tracker", "token_env"), [variable])
    for name, agent in config.agents.items():
        if variable in agent.env:
            remedy = "Give the agent a token of its own, in another variable."
            raise _bad(("agents", name, "env"), "would hand over the tracker's token", remedy)


def _is_plain_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        reachable = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return reachable and "@" not in url.netloc and not re.search(r"\s", text)


def _check_agent(key: Key, agent: AgentConfig, config: Config) -> None:
    _check_choice((*key, "harness"), agent.harness, plugins.installed("harnesses"))
    providers = [SUBSCRIPTION, *config.providers]
    _check_choice((*key, "provider"), agent.provider, providers, ", or add it under [providers]")
    _check_variables((*key, "env"), agent.env)
    if agent.login:
        _check_names((*key, "login"), [agent.login])
    if agent.fallback:
        _check_choice((*key, "fallback"), agent.fallback, config.agents.keys() - {key[-1]})
        if config.bills(agent.fallback) and not config.bills(key[-1]):
            raise _bad(
                (*key, "fallback"),
                f"is {agent.fallback}, whose provider bills, and a limit must never start a bill",
                "Name an agent on a subscription, or set `bills = false` for a free provider.",
            )
    # Git cannot hold both a branch `x` and the agent's branches `x/...`.
    if key[-1].lower() == config.project.integration_branch.lower():
        raise _bad(key, "has the integration branch's name", "Rename one of them.")
