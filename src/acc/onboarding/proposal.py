"""What `acc init` proposes for a repository. It looks, and changes nothing."""

import asyncio
import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from acc.core.config import CONFIG_FILE, Config, ProjectConfig
from acc.core.quoting import listed
from acc.errors import Refusal
from acc.git.process import Git
from acc.onboarding import branches, plan, toolchain
from acc.onboarding.plan import Part, Plan
from acc.onboarding.project import Project
from acc.onboarding.recipe import Ecosystem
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


async def propose(root: Path, used: ProjectConfig | None = None) -> Proposal:
    """`used` is what an engine has worked with, so its integration branch is not the owner's."""
    git = Git(root)
    project = Project(root, await _committed(git))
    proposal = Proposal()
    team = _team(proposal)
    runtime = await _runtime(proposal)
    old = _old_settings(root)
    settings = old.project if old else _project_settings(proposal, await branches.read(git), used)
    private = await _private_files(proposal, git)
    in_image = runtime == "docker"
    planned = await asyncio.to_thread(plan.make, project, in_image)
    if old:
        _keep_known_failures(planned, old)
    _describe(proposal, planned)
    hosts = await asyncio.to_thread(_hosts, proposal, planned.projects)
    folders = [] if in_image else _toolchain(proposal, planned.parts, root)
    proposal.text = render(settings, team, runtime, folders, planned, hosts, private)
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


def _old_settings(root: Path) -> Config | None:
    """Issues and merges hang on `[project]`, so a new proposal leaves it as it was."""
    with suppress(Refusal):
        if (root / CONFIG_FILE).exists():
            return load(root)
    return None


def _keep_known_failures(planned: Plan, old: Config) -> None:
    for spec in old.checks.specs():
        if (check := planned.checks.get(spec.name)) and check.table.reports:
            table = replace(check.table, known_failures=spec.known_failures)
            planned.checks[spec.name] = check._replace(table=table)


def _project_settings(
    proposal: Proposal, existing: branches.Branches, used: ProjectConfig | None
) -> ProjectConfig:
    settings, usual = existing.settings(), ProjectConfig().integration_branch
    if used:
        return replace(settings, key=used.key, integration_branch=used.integration_branch)
    if settings.integration_branch != usual:
        proposal.found.append(
            f"Integration branch: {settings.integration_branch}, since {usual} is yours"
        )
    return settings


def _describe(proposal: Proposal, planned: Plan) -> None:
    for name, (table, _) in planned.checks.items():
        place = "" if table.folder == "." else f", in {table.folder}"
        proposal.found.append(f"Check ({name}{place}): {table.command}")
    proposal.found += [f"Worktree set-up: {part.setup}" for part in planned.parts if part.setup]
    proposal.missing += dict.fromkeys(planned.caveats)
    if not planned.checks:
        proposal.missing.append(
            "No tests were found among the committed files, so nothing can be proved. "
            "Add your test command under [checks.required]."
        )


def _hosts(proposal: Proposal, projects: list[tuple[Ecosystem, Project]]) -> list[str]:
    """Only the hosts: a mirror's URL often holds a password."""
    hosts: dict[str, list[str]] = {}
    for ecosystem, project in projects:
        with suppress(Refusal):  # The plan has named the broken manifest.
            urls = map(_HOST.fullmatch, ecosystem.registries(project))
            hosts.setdefault(ecosystem.NAME, []).extend(url[1].lower() for url in urls if url)
    proposal.missing += [
        f"No tool here names the {name} package registry. Add its hosts to "
        "`network` under [sandbox], or agents will ask you before they reach it."
        for name in hosts
        if not hosts[name]
    ]
    return list(dict.fromkeys(host for found in hosts.values() for host in found))


def _toolchain(proposal: Proposal, parts: list[Part], root: Path) -> list[str]:
    remedy = "and list its folder in `toolchain` under [checks]."
    folders = []
    for name, home in dict.fromkeys((part.ecosystem.NAME, part.recipe.toolchain) for part in parts):
        if home is None:
            proposal.missing.append(
                f"No {name} that suits the project is on PATH. Install it, {remedy}"
            )
        elif (folder := home.resolve()) in toolchain.SYSTEM:
            continue
        elif reason := toolchain.objection(folder, root):
            proposal.missing.append(
                f"Checks cannot be shown {folder}, where {name} is installed: {reason}. "
                f"Install it apart, {remedy}"
            )
        else:
            folders.append(str(folder))
    return list(dict.fromkeys(folders))
