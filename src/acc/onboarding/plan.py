"""The checks and the set-up for all the projects of a repository."""

import re
from collections import Counter
from posixpath import basename, dirname
from typing import NamedTuple

from msgspec import Struct

from acc.core.config import CheckTable
from acc.core.quoting import listed
from acc.errors import Refusal
from acc.onboarding import discovery, triggers
from acc.onboarding.ecosystems import ECOSYSTEMS, rust
from acc.onboarding.project import Project
from acc.onboarding.recipe import Ecosystem, Recipe, Suite, within

MAX_PROJECTS = 20

Packages = list[tuple[Ecosystem, str, set[str]]]  # each project's language, folder and packages


class Part(NamedTuple):
    """A project that has tests."""

    ecosystem: Ecosystem
    project: Project
    recipe: Recipe

    @property
    def label(self) -> str:
        folder = self.project.folder
        return self.ecosystem.NAME if folder == "." else _slug(folder)

    @property
    def setup(self) -> str:
        return " && ".join(within(self.project.folder, self.recipe.setup))


class Check(NamedTuple):
    table: CheckTable
    note: str


class Plan(Struct):
    projects: list[tuple[Ecosystem, Project]] = []
    parts: list[Part] = []
    checks: dict[str, Check] = {}
    caveats: list[str] = []


def make(repository: Project, in_image: bool) -> Plan:
    plan = Plan()
    found = [
        (ecosystem, project)
        for ecosystem in ECOSYSTEMS
        for project in discovery.projects(repository, ecosystem, plan.caveats)
    ]
    found.sort(key=lambda each: (each[1].folder != ".", each[1].folder.count("/")))
    plan.projects = found[:MAX_PROJECTS]
    if rest := [project.folder for _, project in found[MAX_PROJECTS:]]:
        plan.caveats.append(
            f"Only {MAX_PROJECTS} projects are set up, which leaves out {listed(rest)}. "
            "Add their checks under [checks.required]."
        )
    packages: Packages = []
    for ecosystem, project in plan.projects:
        try:
            recipe = ecosystem.recipe(project, in_image)
            # A member among the fixtures belongs to the tests around it.
            members = [f for f in ecosystem.members(project) if not discovery.is_aside(dirname(f))]
            packages.append((ecosystem, project.folder, set(map(project.path, [".", *members]))))
        except Refusal as refusal:
            plan.caveats.append(str(refusal))
            continue
        if recipe:
            plan.parts.append(Part(ecosystem, project, recipe))
            place = "" if project.folder == "." else f"In {project.folder}: "
            plan.caveats += [place + caveat for caveat in recipe.caveats]
    plan.checks = _checks(repository, plan.parts, packages, in_image)
    tested = {part.project.folder for part in plan.parts}
    if tested and (bare := sorted({p.folder for _, p in plan.projects} - tested - {"."})):
        plan.caveats.append(f"No tests were found in {listed(bare)}. Add a check if there are any.")
    return plan


def _checks(
    repository: Project, parts: list[Part], packages: Packages, in_image: bool
) -> dict[str, Check]:
    suites = [(part, suite) for part in parts for suite in part.recipe.suites]
    users = [_user(part, suite, packages) for part, suite in suites]
    projects = [folders for _, _, folders in packages]
    all_paths = triggers.paths(repository, projects, users) if len(users) > 1 else [[]]
    names = _names([(part.ecosystem.NAME, part.project.path(s.package)) for part, s in suites])
    is_alone = all(part.project.folder == "." for part in parts)
    checks = {}
    for name, (part, suite), paths in zip(names, suites, all_paths, strict=False):
        table = CheckTable(
            command=" && ".join(suite.command),
            folder=part.project.folder,
            image=part.recipe.image if in_image else "",
            prepare=" && ".join(part.recipe.prepare),
            prepare_inputs=_inputs(part, is_alone),
            env=part.recipe.env,
            paths=tuple(paths),
            reports=tuple(suite.reports),
        )
        checks[name] = Check(table, suite.note)
    return checks


def _user(part: Part, suite: Suite, packages: Packages) -> triggers.User:
    package = part.project.path(suite.package)
    uses = [part.project.path(folder) for folder in suite.uses]
    for ecosystem, home, folders in packages:
        # Tests at the root may import any package of their language, and Rust is built into others.
        if (ecosystem is part.ecosystem and package == ".") or (
            ecosystem is rust and home == package
        ):
            uses += folders
    return triggers.User(package, uses, part.ecosystem.SOURCE)


def _inputs(part: Part, is_alone: bool) -> tuple[str, ...]:
    """As in `.gitignore`, a bare name also stands for its namesakes in every folder."""
    named = dict.fromkeys(map(part.project.path, part.recipe.inputs))
    paths = [path for path in named if not path.startswith(("/", "../"))]
    if is_alone:
        return tuple(path for path in paths if "/" not in path or basename(path) not in paths)
    return tuple(path if "/" in path else f"./{path}" for path in paths)


def _names(packages: list[tuple[str, str]]) -> list[str]:
    """For each language and folder, the shortest name that no other would take."""
    if [folder for _, folder in packages] == ["."]:
        return ["test"]
    choices = [
        [language] if f == "." else [_slug(basename(f)), _slug(f), _slug(f"{f}-{language}")]
        for language, f in packages
    ]
    takers = Counter(name for names in choices for name in set(names))
    roots = {language for language, folder in packages if folder == "."}
    return [
        names[0]
        if len(names) == 1
        else next((n for n in names if takers[n] == 1 and n not in roots), f"{names[-1]}-{number}")
        for number, names in enumerate(choices, 1)
    ]


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9_]+", text.lower()))[-36:].strip("-_") or "project"
