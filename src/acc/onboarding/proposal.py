"""What `acc init` proposes for a repository. It looks, and changes nothing."""

import asyncio
import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from acc.core.config import CONFIG_FILE, ProjectConfig
from acc.core.quoting import listed
from acc.errors import Refusal
from acc.git.process import Git
from acc.onboarding import branches, toolchain
from acc.onboarding.ecosystems import ECOSYSTEMS
from acc.onboarding.project import Project
from acc.onboarding.recipe import Ecosystem, Recipe
from acc.onboarding.render import Team, render
from acc.onboarding.runtime import find_runtime, likely_runtime, why_unusable
from acc.settings import load

SANDBOXED_CLIS = {"claude": ("Claude Code", "claude-headless"), "codex": ("Codex", "codex-cli")}
OTHER_CLIS = {
    "cursor-agent": 'harness = "cursor-cli"',
    "gemini": 'harness = "acp", preset = "gemini"',
    "opencode": 'harness = "acp", preset = "opencode"',
}

_HOST = re.compile(r"https?://(?:[^/]*@)?([a-z0-9][a-z0-9.-]*)(?::\d+)?(?:/[^@]*)?", re.IGNORECASE)
_DOTENV = re.compile(r"(.+/)?\.env(\.[^/]+)?")


class Proposal(Struct):
    text: str = ""
    found: list[str] = []
    missing: list[str] = []  # each with what to do


async def propose(root: Path) -> Proposal:
    git = Git(root)
    project = Project(root, await _committed(git))
    proposal = Proposal()
    team = _team(proposal)
    runtime = await _runtime(proposal)
    settings = _kept_settings(root) or _project_settings(proposal, await branches.read(git))
    private = await _private_files(proposal, git)
    proposal.text = await asyncio.to_thread(
        _write, proposal, project, settings, runtime, team, private
    )
    return proposal


async def _committed(git: Git) -> frozenset[str]:
    if not await git.line("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)):
        return frozenset()
    names = await git.fields("ls-tree", "-r", "-z", "--name-only", "HEAD")
    return frozenset(filter(str.isprintable, names))  # no other name can be written as TOML


async def _private_files(proposal: Proposal, git: Git) -> list[str]:
    query = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
    names = await git.fields("ls-files", *query)
    found = [name for name in names if _DOTENV.fullmatch(name) and name.isprintable()]
    if found:
        proposal.found.append(
            f"Ignored files: {listed(found)}. If agents need them, turn on `copy` under [worktrees]"
        )
    return found


def _team(proposal: Proposal) -> Team:
    """An engineer and a reviewer, from two vendors if there are two."""
    installed = [name for name in SANDBOXED_CLIS if shutil.which(name)]
    proposal.found += [f"{SANDBOXED_CLIS[name][0]}: {shutil.which(name)}" for name in installed]
    proposal.found += [
        f"{name}: left out, since it has no sandbox. To use it, add an agent with {settings} and "
        "unsandboxed = true"
        for name, settings in OTHER_CLIS.items()
        if shutil.which(name)
    ]
    if not installed:
        proposal.missing.append(
            "Neither Claude Code nor Codex is on PATH. Run "
            "`npm install -g @anthropic-ai/claude-code`, then `claude` to log in."
        )
    author, reviewer = (installed or ["claude"])[0], (installed or ["claude"])[-1]
    return {
        author: {"harness": SANDBOXED_CLIS[author][1], "role": "engineer"},
        "reviewer": {"harness": SANDBOXED_CLIS[reviewer][1], "role": "reviewer"},
    }


async def _runtime(proposal: Proposal) -> str:
    if runtime := await find_runtime():
        proposal.found.append(f"Check runtime: {runtime}")
        return runtime
    runtime = likely_runtime()
    proposal.missing.append(f"No check runtime works here. {await why_unusable(runtime) or ''}")
    return runtime


def _kept_settings(root: Path) -> ProjectConfig | None:
    """Issues and merges hang on `[project]`, so a new proposal leaves it as it was."""
    with suppress(Refusal):
        if (root / CONFIG_FILE).exists():
            return load(root).project
    return None


def _project_settings(proposal: Proposal, existing: branches.Branches) -> ProjectConfig:
    settings, usual = existing.settings(), ProjectConfig().integration_branch
    if settings.integration_branch != usual:
        proposal.found.append(
            f"Integration branch: {settings.integration_branch}, since {usual} is yours"
        )
    return settings


def _write(
    proposal: Proposal,
    project: Project,
    settings: ProjectConfig,
    runtime: str,
    team: Team,
    private_files: list[str],
) -> str:
    in_image = runtime == "docker"
    recipes: dict[str, Recipe] = {}
    hosts: list[str] = []
    for ecosystem in ECOSYSTEMS:
        try:
            if ecosystem.used_by(project):
                if recipe := ecosystem.recipe(project, in_image):
                    recipes[ecosystem.NAME] = recipe
                    proposal.found.append(
                        f"Check ({ecosystem.NAME}): {' && '.join(recipe.command)}"
                    )
                    if recipe.setup:
                        proposal.found.append(f"Worktree set-up: {' && '.join(recipe.setup)}")
                    proposal.missing += recipe.caveats
                hosts += _hosts(proposal, ecosystem, project)
        except Refusal as refusal:
            proposal.missing.append(str(refusal))
    if not recipes:
        proposal.missing.append(
            "No tests were found among the committed files, so nothing can be proved. "
            "Add your test command under [checks.required]."
        )
    folders = [] if in_image else _toolchain(proposal, recipes, project.root)
    return render(
        settings, team, runtime, folders, recipes, list(dict.fromkeys(hosts)), private_files
    )


def _hosts(proposal: Proposal, ecosystem: Ecosystem, project: Project) -> list[str]:
    """Only the hosts: a mirror's URL often holds a password."""
    hosts = [url[1].lower() for url in map(_HOST.fullmatch, ecosystem.registries(project)) if url]
    if not hosts:
        proposal.missing.append(
            f"No tool here names the {ecosystem.NAME} package registry. Add its hosts to "
            "`network` under [sandbox], or agents will ask you before they reach it."
        )
    return hosts


def _toolchain(proposal: Proposal, recipes: dict[str, Recipe], root: Path) -> list[str]:
    remedy = "and list its folder in `toolchain` under [checks]."
    folders = []
    for name, recipe in recipes.items():
        if recipe.toolchain is None:
            proposal.missing.append(
                f"No {name} that suits the project is on PATH. Install it, {remedy}"
            )
        elif (folder := recipe.toolchain.resolve()) in toolchain.SYSTEM:
            continue
        elif reason := toolchain.objection(folder, root):
            proposal.missing.append(
                f"Checks cannot be shown {folder}, where {name} is installed: {reason}. "
                f"Install it apart, {remedy}"
            )
        else:
            folders.append(str(folder))
    return list(dict.fromkeys(folders))
