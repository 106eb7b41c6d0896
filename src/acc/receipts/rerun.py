"""Repeats a receipt's checks. Its definitions are a stranger's, and get only what is granted."""

import asyncio
import os
import re
import signal
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from acc import compose, environment
from acc.core import scope
from acc.core.config import CheckSpec, Config
from acc.core.quoting import listed, one_line
from acc.core.verification import VerificationFinding, failed, ok, warning
from acc.errors import Refusal
from acc.files import end_of
from acc.git.export import Source
from acc.git.repository import Repository
from acc.receipts import consistency
from acc.receipts.statement import Commit, Predicate, Role
from acc.redaction import Redactor
from acc.runtimes import folders
from acc.runtimes.log import uncoloured
from acc.runtimes.workshop import Workshop

BUILT_IN = ("bubblewrap", "docker")


class Repeat(NamedTuple):
    spec: CheckSpec
    sha: str
    environment: str
    """That of the receipt's run."""
    needs: list[str]
    """What the verifier's settings do not grant it."""


async def plan(
    repository: Repository,
    told: Predicate,
    targets: dict[Role, Commit],
    changed: consistency.Changed,
    config: Config,
    tip: str,
) -> tuple[list[Repeat], list[VerificationFinding]]:
    """Each required check once for each tree, and why any cannot run."""
    own, repeats, findings, seen = config.checks.specs(), [], [], set()
    for role, commit in targets.items():
        environments = {run.definition: run.environment for run in told.runs_at(role)}
        for digest in consistency.required(told, role, changed):
            if (commit.tree, digest) in seen:
                continue
            seen.add((commit.tree, digest))
            definition = told.definitions[digest]
            spec = consistency.restored(digest, definition, own)
            if spec is None:
                spec = definition.parsed()
                # The verifier's variables may be secrets, so a stranger's command gets none.
                if lacking := [name for name in definition.withheld if name != "toolchain"]:
                    cause = f"part of {listed(lacking)} is withheld, and acc.toml has no such check"
                    findings.append(failed("rerun", f"{spec.name} cannot be run: {cause}."))
                    continue
                if definition.withheld:
                    spec = replace(spec, toolchain=config.checks.toolchain)
            try:
                needs = await _needs(repository, spec, commit.sha, config, tip)
            except (ValueError, re.error, Refusal) as error:
                findings.append(failed("rerun", f"{spec.name} cannot be run: {error}"))
            else:
                repeats.append(Repeat(spec, commit.sha, environments.get(digest, ""), needs))
    if not (repeats or findings):
        findings.append(failed("rerun", "There is no check to repeat on a commit that is here."))
    return repeats, findings


async def _needs(
    repository: Repository, spec: CheckSpec, sha: str, config: Config, tip: str
) -> list[str]:
    own, needs = config.checks.specs(), []
    if spec.runtime not in (*BUILT_IN, config.checks.runtime):
        needs.append(f"load the runtime plugin {spec.runtime!r}")
    images = {"", config.checks.image, *(each.image for each in own)}
    if spec.runtime != "bubblewrap" and spec.image not in images:
        needs.append(f"pull and run the image {spec.image!r}")
    for folder in spec.toolchain:
        if folder not in config.checks.toolchain:
            needs.append(f"read your folder {folder!r}")
    granted = {name for each in own for name in each.services or ()}
    if services := [name for name in spec.services or () if name not in granted]:
        needs.append(f"start these services of your Compose files: {listed(services)}")
    if not spec.prepare:
        return needs
    if _recipe(spec) not in map(_recipe, own):
        variables = f" and the variables {spec.env!r}" if spec.env else ""
        needs.append(f"run {spec.prepare!r} with network{variables}")
    # Install scripts come from the inputs, so the command alone does not say what would run.
    differing = repository.changed_paths(tip, sha) if tip else Source(repository, sha).files()
    if inputs := scope.matching(spec.prepare_inputs, await differing):
        needs.append(f"install, with network, from files that are not as yours: {listed(inputs)}")
    return needs


def _recipe(spec: CheckSpec) -> tuple[object, ...]:
    return spec.runtime, spec.image, spec.prepare, spec.prepare_inputs, spec.folder, spec.env


def run(
    repository: Repository,
    repeats: Sequence[Repeat],
    config: Config,
    progress: Callable[[str], None],
) -> list[VerificationFinding]:
    async def until_stopped() -> list[VerificationFinding]:
        work = asyncio.create_task(_run(repository, repeats, config, progress))
        # Checks are in sessions of their own, so only cancelling ends them.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        return await work

    try:
        return asyncio.run(until_stopped())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def _run(
    repository: Repository,
    repeats: Sequence[Repeat],
    config: Config,
    progress: Callable[[str], None],
) -> list[VerificationFinding]:
    redactor, findings = Redactor(environment.secret_values(config, os.environ)), []
    # A workshop of its own: a stranger's `prepare` must never fill the daemon's cache.
    async with folders.temporary(Path(tempfile.gettempdir()).resolve()) as folder:
        services = partial(compose.for_check, repository, config.stack)
        workshop = Workshop(folder, f"verify-{os.urandom(4).hex()}", redactor, services)
        try:
            for number, repeat in enumerate(repeats):
                progress(f"Running {one_line(repeat.spec.name)} at {repeat.sha[:12]}")
                source = Source(repository, repeat.sha)
                findings.append(await _one(workshop, repeat, source, folder / f"{number}.log"))
        finally:
            # Once the cache is gone, recovery drops the container engine's copies too.
            await folders.remove(folder / "prepared")
            for runtime in {repeat.spec.runtime for repeat in repeats}:
                await workshop.recover(runtime)
    return findings


async def _one(
    workshop: Workshop, repeat: Repeat, source: Source, log: Path
) -> VerificationFinding:
    what = f"{repeat.spec.name} at {repeat.sha[:12]}"
    try:
        outcome = await workshop.run("verify", repeat.spec, source, log)
    except Refusal as refusal:
        return failed("rerun", f"{what} could not be run: {refusal.cause} {_end(log)}")
    except (ValueError, OverflowError) as error:  # such as a NUL, which settings would refuse
        return failed("rerun", f"{what} has a definition that cannot be run: {error}")
    if not outcome.passed:
        return failed("rerun", f"{what} failed: {outcome.detail}. {_end(log)}")
    same = "the same" if outcome.environment == repeat.environment else "another"
    finding = warning if outcome.known else ok
    return finding("rerun", f"{what} passed here, in {same} environment: {outcome.detail}.")


def _end(log: Path) -> str:
    text = " ".join(uncoloured(end_of(log, 600)).split())
    return f"Its log ends: {text}" if text else ""
