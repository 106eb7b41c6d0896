"""Write what was found as a short `acc.toml`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Item

from acc.core.config import CheckTable, ProjectConfig
from acc.onboarding.plan import Check, Part, Plan

Team = dict[str, dict[str, str]]

_WIDTH = 80


class _Blank(NamedTuple):
    """An empty value that is written all the same, since it overrides a shared one."""

    value: object


def render(
    project: ProjectConfig,
    team: Team,
    runtime: str,
    toolchain: Sequence[str],
    plan: Plan,
    network: Sequence[str],
    private_files: Sequence[str],
) -> str:
    sections = [
        "# One Connect's settings. Changes take effect at `acc up` or `acc reload`.\n",
        _section(
            "project",
            "Proved work is merged into the integration branch. Agents cannot push protected ones.",
            key=project.key,
            integration_branch=project.integration_branch,
            protected_branches=project.protected_branches,
        ),
        *_checks(runtime, toolchain, plan.checks),
        *_worktrees(plan.parts, private_files),
        *(_section(f"agents.{name}", "", **agent) for name, agent in team.items()),
        _section(
            "sandbox",
            "Hosts that agents' commands may reach. For any other, they ask you.",
            network=network,
        ),
    ]
    return "\n".join(sections)


def _checks(runtime: str, toolchain: Sequence[str], checks: Mapping[str, Check]) -> list[str]:
    shared = _shared([check.table for check in checks.values()])
    note = "Checks run offline. `prepare` has a network, sees only its inputs, and is cached."
    head = _section("checks", note, runtime=runtime, toolchain=toolchain, **_environment(shared))
    own = {name: _own(check.table, shared) for name, check in checks.items()}
    if not checks:
        example = 'Nothing is proved until there is one, such as: test = "make test"'
        return [head, _section("checks.required", example)]
    if list(own) == ["test"] and not any(own["test"].values()):
        table, note = checks["test"]
        return [head, _section("checks.required", note, test=_script(table.command, wrap=False))]
    return [
        head,
        *(
            _section(f"checks.required.{name}", note, command=_script(table.command), **own[name])
            for name, (table, note) in checks.items()
        ),
    ]


def _shared(tables: list[CheckTable]) -> CheckTable:
    """What goes under `[checks]`: the only environment, or one that the root's checks share."""
    at_root = [table for table in tables if table.folder == "."]
    uses = Counter[str | None](table.prepare for table in at_root if table.prepare)
    for table in at_root:
        if len(tables) == 1 or uses[table.prepare] > 1:
            return table
    return CheckTable(command="", image="", prepare="", prepare_inputs=())


def _environment(table: CheckTable) -> dict[str, Any]:
    return {
        "image": table.image,
        "prepare": _script(table.prepare or ""),
        "prepare_inputs": table.prepare_inputs,
        "env": table.env,
    }


def _own(table: CheckTable, shared: CheckTable) -> dict[str, Any]:
    differing = {
        key: value or _Blank(getattr(table, key))
        for key, value in _environment(table).items()
        if getattr(table, key) != getattr(shared, key) and (value or key != "env")
    }
    return {
        "folder": "" if table.folder == "." else table.folder,
        **differing,
        "paths": table.paths,
        "reports": table.reports,
        "known_failures": table.known_failures,
    }


def _worktrees(parts: Sequence[Part], private_files: Sequence[str]) -> list[str]:
    lines = [
        f"{part.setup} || echo The {part.label} dependencies are not installed."
        for part in parts
        if part.setup
    ]
    note = "Runs once in each worktree. Without `|| echo`, a failure keeps the agent from starting."
    text = "\n".join(lines)
    setup = _block(text) if lines else None
    section = _section("worktrees", note if lines else "", setup=setup)
    if private_files:
        globs = [re.sub(r"[][*?!#\\]", r"\\\g<0>", name) for name in private_files]
        section += "# Ignored files that agents get a copy of, and so can read:\n"
        section += f"# copy = {tomlkit.item(globs).as_string()}\n"
    return [section] if lines or private_files else []


def _script(text: str, wrap: bool = True) -> Item | None:
    if wrap and len(text) > _WIDTH and " && " in text and "'''" not in text:
        # Between steps only: not inside brackets or quotes.
        lines = re.sub(r"""(\([^()]*\)|'[^']*'|"[^"]*")| && """, lambda m: m[1] or " &&\n", text)
        if "\n" in lines:
            return _block(lines)
    return tomlkit.string(text, literal='"' in text and "'" not in text) if text else None


def _block(text: str) -> Item:
    return tomlkit.value(f"'''\n{text}\n'''")


def _section(heading: str, note: str = "", **values: Any) -> str:
    lines = [f"[{heading}]", *([f"# {note}"] if note else [])]
    for name, value in values.items():
        if isinstance(value, dict):  # An inline table could not be wrapped.
            lines += [f"{name}.{key} = {_value(each).as_string()}" for key, each in value.items()]
        elif value:
            lines.append(f"{name} = {_value(value).as_string()}")
    return "\n".join([*lines, ""])


def _value(value: Any) -> Item:
    if isinstance(value, _Blank):
        return _value(value.value)
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(len(array.as_string()) > _WIDTH)
    item: Item = tomlkit.item(value)
    return item
