"""`acc doctor`: everything that the main job needs, tried for real where that is cheap."""

import os
import re
import subprocess
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal, NamedTuple

from acc import compose, layout, plugins, preflight, settings
from acc.clock import SystemClock
from acc.compose import definition, powers
from acc.core.config import CONFIG_FILE, SUBSCRIPTION, AgentConfig, Config
from acc.core.team import IMPLEMENTERS
from acc.egress import HttpEgress
from acc.errors import Refusal
from acc.git.repository import Repository
from acc.graph import extra
from acc.onboarding import context
from acc.onboarding.runtime import find_runtime
from acc.redaction import Redactor
from acc.runtimes.docker import Docker
from acc.trackers.protocol import Site

OLDEST_GIT = (2, 34)


class Finding(NamedTuple):
    status: Literal["ok", "note", "missing"]
    topic: str
    text: str


async def examine(folder: Path) -> list[Finding]:
    try:
        checkout = layout.find_checkout(folder)
    except Refusal as refusal:
        return [_missing("project", refusal), *[f async for f in _unconfigured()]]
    findings = [_git(), _commits(checkout), *_data(checkout)]
    if not (checkout.root / CONFIG_FILE).exists():
        findings.append(
            Finding("missing", "settings", f"There is no {CONFIG_FILE}. Run `acc init`.")
        )
        return findings + [finding async for finding in _unconfigured()]
    try:
        config = settings.load(checkout.root)
    except Refusal as refusal:
        return [*findings, _missing("settings", refusal)]
    findings.append(Finding("ok", "settings", CONFIG_FILE))
    findings += [finding async for finding in _checks(config)]
    findings += map(Finding._make, context.examine(checkout.root, config.context))
    findings += [finding async for finding in _stack(checkout, config)]
    if config.tracker.kind != "local":
        findings.append(await _tracker(config, checkout.root))
    for name, agent in config.agents.items():
        if agent.enabled:
            findings += await _agent(config, f"agent {name}", agent)
    return [*findings, *_team(config), _graph(config)]


def _missing(topic: str, refusal: Refusal) -> Finding:
    return Finding("missing", topic, str(refusal))


def _git() -> Finding:
    text = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", text)[:2])) < OLDEST_GIT:
        return Finding("missing", "git", f"{text} is too old. Install 2.34 or later.")
    return Finding("ok", "git", text)


def _commits(checkout: layout.Checkout) -> Finding:
    try:
        layout.require_commits(checkout)
    except Refusal as refusal:
        return _missing("project", refusal)
    return Finding("ok", "project", str(checkout.root))


def _data(checkout: layout.Checkout) -> list[Finding]:
    try:
        data = layout.find_data(checkout)
        layout.refuse_temp(data.path)
    except Refusal as refusal:
        return [_missing("data", refusal)]
    address = data.is_served() and data.address()
    engine = Finding("note", "engine", "Not running. Start it with `acc up --detach`.")
    return [
        Finding("ok", "data", str(data.path)),
        Finding("ok", "engine", f"up at {address.url}") if address else engine,
        *[Finding("note", "kill switch", "Engaged. See `acc kill-all --release`.")]
        * data.kill_switch.exists(),
    ]


async def _unconfigured() -> AsyncIterator[Finding]:
    """What can be said of the machine with no settings to go by."""
    if runtime := await find_runtime():
        yield Finding("ok", "runtime", runtime)
    else:
        text = "No check runtime works. Install a Docker engine, or bubblewrap on Linux."
        yield Finding("missing", "runtime", text)
    for finding in await _agent(Config(), "claude", AgentConfig()):
        yield finding


async def _checks(config: Config) -> AsyncIterator[Finding]:
    specs = config.checks.specs()
    if not specs:
        text = "None is configured, so all work is unproved. Add one under [checks.required]."
        yield Finding("note", "checks", text)
        return
    runtime = plugins.load("runtimes", config.checks.runtime)()
    try:
        await runtime.probe()
        for spec in specs:
            await runtime.resolve(spec.image, spec.toolchain)
    except Refusal as refusal:
        yield _missing("checks", refusal)
    else:
        names = ", ".join(spec.name for spec in specs)
        yield Finding("ok", "checks", f"{names}, in {config.checks.runtime}")


async def _stack(checkout: layout.Checkout, config: Config) -> AsyncIterator[Finding]:
    """A Compose file that nothing depends on may be broken without failing the doctor."""
    repository, is_needed = Repository(*checkout), config.stack.per_assignment
    for spec in config.checks.specs():
        try:
            if spec.services:
                await compose.for_check(repository, config.stack, spec.services)
        except Refusal as refusal:
            yield _missing(f"check {spec.name}", refusal)
    if is_needed or compose.files(checkout.root, config.stack):
        try:
            found = await definition.load(repository, config.stack)
            powers.require_granted(found, layout.find_data(checkout).path)
            await Docker().probe()
        except Refusal as refusal:
            yield Finding("missing" if is_needed else "note", "stack", str(refusal))
        else:
            text = f"{', '.join(found.services)}. {found.hint}".strip(". ")
            yield Finding("note" if found.hint else "ok", "stack", text)


async def _tracker(config: Config, folder: Path) -> Finding:
    """With this shell's token, which the engine has only if it was started here."""
    egress, redactor, live = HttpEgress(), Redactor(), config.tracker.live
    site = Site(config.tracker, folder, egress, SystemClock(), str, lambda t: redactor.learn([t]))
    tracker = plugins.load("trackers", config.tracker.kind)(site)
    try:
        unwritable = await tracker.probe()
    except Refusal as refusal:
        return Finding("missing", "tracker", redactor.text(str(refusal)))
    finally:
        await egress.close()
    if unwritable:
        return Finding(
            "missing" if live or unwritable.code == "no_such_label" else "note",
            "tracker",
            redactor.text(str(unwritable)),
        )
    return Finding("ok", "tracker", f"{tracker.name}, {'live' if live else 'in dry run'}")


async def _agent(config: Config, topic: str, agent: AgentConfig) -> list[Finding]:
    if problems := preflight.problems(config, agent, os.environ):
        return [_missing(topic, problem) for problem in problems]
    if agent.provider == SUBSCRIPTION:
        env = preflight.agent_env(agent, os.environ)
        if refusal := await preflight.harness(agent.harness).probe_login(agent, env):
            return [_missing(topic, refusal)]
    return [Finding("ok", topic, f"{agent.role} on {agent.harness}, provider: {agent.provider}")]


def _graph(config: Config) -> Finding:
    if obstacle := extra.obstacle(config):
        return Finding("note", "code graph", str(obstacle))
    return Finding("ok", "code graph", "Graphify is installed")


def _team(config: Config) -> list[Finding]:
    roles = [agent.role for agent in config.agents.values() if agent.enabled]
    authors = sum(role in IMPLEMENTERS for role in roles)
    if not authors:
        return [Finding("missing", "team", f"No agent is an engineer. Add one to {CONFIG_FILE}.")]
    if "reviewer" not in roles:
        peers = authors > 1 and config.policies.peer_review
        then = "engineers review each other" if peers else "reviews fall to you"
        return [Finding("note", "team", f"No agent is a reviewer, so {then}.")]
    return []
