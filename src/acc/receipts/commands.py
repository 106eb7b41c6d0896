"""What `acc receipt`, `acc verify` and `acc audit` do. None of them needs the daemon."""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

from acc import layout, settings
from acc.core.config import Config
from acc.core.names import printable
from acc.core.quoting import one_line
from acc.core.verification import Verification, VerificationFinding, failed, warning
from acc.errors import Refusal
from acc.git.repository import Repository
from acc.receipts import (
    against_git,
    against_log,
    building,
    consistency,
    file,
    rerun,
    whereabouts,
)
from acc.receipts.history import History
from acc.receipts.statement import Commit, Document, Role
from acc.store import chain
from acc.store.chain import ChainReport

LONGEST_FINDING = 1500


def receipt(checkout: layout.Checkout, key: str, *, bare: bool) -> tuple[str, str, Document]:
    """Its file's name and text, and its statement."""
    data = layout.find_data(checkout)
    history = History(data.database, key)
    history.advance()
    document = asyncio.run(building.build(history, checkout, data))
    text = file.bare(document) if bare else file.with_markdown(document)
    if len(text.encode()) > file.MAX_BYTES:
        cause = (
            f"The receipt would have over {file.MAX_BYTES // 10**6} MB, which nobody could verify."
        )
        raise Refusal("too_large", cause, "`acc issue show KEY --json` has the evidence.")
    name = re.sub(r"[^\w-]", "-", history.submission().issue)
    return f"{name}.receipt.{'json' if bare else 'md'}", text, document


def verify(
    folder: Path,
    source: IO[bytes],
    *,
    again: bool,
    allow: Callable[[list[str]], bool],
    progress: Callable[[str], None],
) -> Verification:
    """`allow` is asked once, for all that the checks need and the verifier's settings lack."""
    found, checkout = file.read(source), layout.find_checkout(folder)
    repository, told = Repository(*checkout), found.statement.predicate
    findings: list[VerificationFinding] = []
    try:
        config = settings.load(checkout.root)
    except Refusal as refusal:
        config = Config()
        findings.append(warning("settings", f"Your settings grant nothing here. {refusal.cause}"))

    async def examine() -> list[rerun.Repeat]:
        tip, here = (
            await whereabouts.current_tip(folder),
            await against_git.present(repository, told),
        )
        changed = await against_git.changed(repository, told, here)
        findings.extend(consistency.examine(found, changed, config.checks.specs()))
        findings.extend([each async for each in against_git.examine(repository, told, here)])
        work = told.role
        place = await whereabouts.find(repository, told, tip, work in here)
        findings.append(place.finding)
        findings.extend([each async for each in against_log.examine(found, checkout)])
        if not again:
            return []
        targets: dict[Role, Commit] = {work: place.carrier} if place.carrier else {}
        targets |= {role: commit for role, commit in here.items() if role in (work, "head")}
        targets = dict(sorted(targets.items(), key=lambda target: target[0] != work))
        repeats, problems = await rerun.plan(repository, told, targets, changed, config, tip)
        findings.extend(problems)
        return repeats

    repeats = asyncio.run(examine())
    needs = list(dict.fromkeys(need for repeat in repeats for need in repeat.needs))
    if needs and not allow(needs):
        for repeat in filter(lambda repeat: repeat.needs, repeats):
            cause = f"{repeat.spec.name} was not run, as your acc.toml does not let it"
            findings.append(
                failed("rerun", f"{cause} {'; '.join(repeat.needs)}. --yes allows that.")
            )
        repeats = [repeat for repeat in repeats if not repeat.needs]
    if repeats:
        findings += rerun.run(repository, repeats, config, progress)
    for finding in findings:
        finding.text = one_line(printable(finding.text), LONGEST_FINDING)
    return Verification(all(each.status != "failed" for each in findings), findings)


def audit(data: layout.DataFolder, noted: str) -> ChainReport:
    return chain.check(chain.stored(data.database), noted)


def audit_export(source: IO[bytes], noted: str) -> ChainReport:
    report = chain.check(chain.exported(source), noted)
    if not report.events:
        raise Refusal("bad_export", "The file holds no event.", "Export the log again.")
    return report


def export(data: layout.DataFolder, path: Path, noted: str) -> ChainReport:
    """A broken chain is exported all the same, and then refused."""
    is_plain = path.is_file() if path.exists() else path.parent.is_dir()
    if not is_plain or path.resolve().is_relative_to(data.path):
        cause = f"{path} is no place for a plain file outside the data folder."
        raise Refusal("bad_file", cause, "Export to another.")
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as output:
            output.writelines(chain.export(data.database))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    with path.open("rb") as written:
        return chain.check(chain.exported(written), noted)
