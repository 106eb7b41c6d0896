"""Write what was found as a short `acc.toml`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import Item

from acc.core.config import ProjectConfig
from acc.onboarding.recipe import Recipe

Team = dict[str, dict[str, str]]

_WIDTH = 80


def render(
    project: ProjectConfig,
    team: Team,
    runtime: str,
    toolchain: Sequence[str],
    recipes: Mapping[str, Recipe],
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
        *_checks(runtime, toolchain, recipes),
        *_worktrees(recipes, private_files),
        *(_section(f"agents.{name}", "", **agent) for name, agent in team.items()),
        _section(
            "sandbox",
            "Hosts that agents' commands may reach. For any other, they ask you.",
            network=network,
        ),
    ]
    return "\n".join(sections)


def _checks(runtime: str, toolchain: Sequence[str], recipes: Mapping[str, Recipe]) -> list[str]:
    def environment(recipe: Recipe) -> dict[str, Any]:
        return {
            "image": recipe.image if runtime == "docker" else "",
            "prepare": _script(recipe.prepare),
            "prepare_inputs": _globs(recipe.inputs),
            "env": recipe.env,
        }

    note = "Checks run offline. `prepare` has a network, sees only its inputs, and is cached."
    shared: dict[str, Any] = {"runtime": runtime, "toolchain": toolchain}
    match list(recipes.values()):
        case []:
            example = 'Nothing is proved until there is one, such as: test = "make test"'
            tables = [_section("checks.required", example)]
        case [only]:
            shared |= environment(only)
            tables = [
                _section("checks.required", only.note, test=_script(only.command, wrap=False))
            ]
        case _:
            tables = [
                _section(
                    f"checks.required.{name}",
                    recipe.note,
                    command=_script(recipe.command, wrap=False),
                    **environment(recipe),
                )
                for name, recipe in recipes.items()
            ]
    return [_section("checks", note, **shared), *tables]


def _worktrees(recipes: Mapping[str, Recipe], private_files: Sequence[str]) -> list[str]:
    lines = [
        f"{' && '.join(recipe.setup)} || echo The {name} dependencies are not installed."
        for name, recipe in recipes.items()
        if recipe.setup
    ]
    note = "Runs once in each worktree. Without `|| echo`, a failure keeps the agent from starting."
    text = "\n".join(lines)
    setup = tomlkit.string(f"\n{text}\n", literal=True, multiline=True) if lines else None
    section = _section("worktrees", note if lines else "", setup=setup)
    if private_files:
        globs = [re.sub(r"[][*?!#\\]", r"\\\g<0>", name) for name in private_files]
        section += "# Ignored files that agents get a copy of, and so can read:\n"
        section += f"# copy = {tomlkit.item(globs).as_string()}\n"
    return [section] if lines or private_files else []


def _globs(paths: Sequence[str]) -> list[str]:
    """As in `.gitignore`, a bare name also stands for its namesakes in every folder."""
    return [path for path in paths if "/" not in path or path.rpartition("/")[2] not in paths]


def _script(steps: Sequence[str], wrap: bool = True) -> Item | None:
    text = " && ".join(steps)
    if wrap and len(text) > _WIDTH and len(steps) > 1 and "'''" not in text:
        return tomlkit.string("\n" + " &&\n".join(steps) + "\n", literal=True, multiline=True)
    return tomlkit.string(text, literal='"' in text and "'" not in text) if steps else None


def _section(heading: str, note: str = "", **values: Any) -> str:
    lines = [f"[{heading}]", *([f"# {note}"] if note else [])]
    lines += [f"{name} = {_value(value).as_string()}" for name, value in values.items() if value]
    return "\n".join([*lines, ""])


def _value(value: Any) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(len(array.as_string()) > _WIDTH)
    item: Item = tomlkit.item(value)
    return item
