"""Builds, checks and lands syncs and reverts. The merger gives it its turn in the queue."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from acc.core import changes, checks, proof, reverts, syncs
from acc.core.base import OWNER
from acc.core.quoting import listed, one_line
from acc.core.state import State
from acc.core.updates import (
    ConcludeUpdate,
    RecordUpdate,
    RecordUpdateLanding,
    ReportSetback,
    Update,
    UpdateBuilt,
)
from acc.git import carrying, merge
from acc.git.trees import Trees
from acc.kernel import Job, Log
from acc.services.checker import Checker
from acc.services.context.freezer import Freezer
from acc.services.tracking.filing import Filing
from acc.services.upstream import Upstreams


class Updater:
    def __init__(
        self,
        log: Log,
        trees: Trees,
        checker: Checker,
        upstreams: Upstreams,
        filing: Filing,
        freezer: Freezer,
    ) -> None:
        self._freezer = freezer
        self._log = log
        self._trees = trees
        self._repository = trees.repository
        self._checker = checker
        self._upstreams = upstreams
        self._filing = filing

    def owed(self, state: State) -> Iterator[Job]:
        for update in state.updates.live():
            if update.stage == "clashed":
                yield Job("hand over", update.id, None, partial(self._hand_over, update))

    async def revert(self, key: str, reason: str, confirmed: bool) -> tuple[Update, list[str]]:
        """With the issues that depend on it."""
        state = self._log.state
        change, overlapping = reverts.to_undo(state, key), []
        paths = set(await self._repository.changed_paths(*change.step))
        for later in [each for each in state.changes if each.landed_at > change.landed_at]:
            stands = later.kind == "merge" and state.issues[later.issue].submission == later.id
            if stands and paths.intersection(await self._repository.changed_paths(*later.step)):
                overlapping.append(later.issue)
        command = reverts.Revert(key, reason, confirmed, tuple(overlapping))
        update = self._log.execute(command, OWNER).changed(Update)
        return update, reverts.dependents(state, change.issue, command.overlapping)

    async def step(self, update: Update) -> None:
        state = self._log.state
        if update.stage == "landing":
            branch = state.config.project.integration_branch
            await self._repository.move_branch(branch, update.merge, update.onto)
            self._log.execute(RecordUpdateLanding(update.id))
        elif update.stage == "merging" and update.onto == state.project.tip:
            await self._prove(update)
        elif update.stage == "merging":
            await self._build(update, state.project.tip)

    async def _build(self, update: Update, tip: str) -> None:
        try:
            sha = await (self._sync if update.kind == "sync" else self._revert)(update, tip)
        except merge.Conflict as conflict:
            problem = f"it conflicts in {listed(conflict.paths, 30)}"
            to_merge = await self._to_merge(update, tip) if update.kind == "sync" else ()
            self._log.execute(ReportSetback(update.id, problem, clash=True, to_merge=to_merge))
        else:
            await self._repository.keep("last-merge", sha)
            self._log.execute(RecordUpdate(UpdateBuilt(update.id, sha, tip)))

    async def _prove(self, update: Update) -> None:
        changed = await self._repository.changed_paths(update.onto, update.merge)
        specs = checks.required(self._log.state, changed, {})
        new_inputs = bool(proof.changed_inputs(specs, changed))
        log_ends = await self._checker.run(update.id, update.merge, specs, new_inputs=new_inputs)
        await self._repository.require_unused(self._log.state.config.project.integration_branch)
        self._log.execute(ConcludeUpdate(update.id, changed, log_ends))

    async def _sync(self, update: Update, tip: str) -> str:
        theirs, base = update.source, await self._repository.merge_base(tip, update.source)
        if base in (tip, theirs):
            return theirs if base == tip else tip
        await self._upstreams.record_arrivals(theirs)
        if shared := await self._shared_tree(tip, base):
            tree = await self._trees.apply(tip, [(shared, theirs)])
        else:
            tree = await self._trees.merged(tip, theirs)
        message = f"Merge {update.words} at {theirs[:12]}"
        return await merge.commit(self._repository, tree, [tip, theirs], message)

    async def _shared_tree(self, tip: str, base: str) -> str | None:
        """Git's merge base lacks what was squashed, and so would see both sides add it."""
        unsettled = changes.unsettled(self._log.state)
        if squashed := [each for each in unsettled if each.arrived_as]:
            steps = dict.fromkeys(step for each in squashed for step in each.arrived_as)
            with suppress(merge.Conflict):
                return await self._trees.apply(base, steps)
            with suppress(merge.Conflict):
                return (await carrying.carry(self._trees, squashed, unsettled, tip, base))[-1].tree
        return None

    async def _to_merge(self, update: Update, tip: str) -> tuple[str, ...]:
        """Each side gets the shared tree as an ancestor, so that an agent's git sees it too."""
        base = await self._repository.merge_base(tip, update.source)
        if not (shared := await self._shared_tree(tip, base)):
            return (update.source,)
        message = f"Note what {update.words} has of ours"
        ground = await merge.commit(self._repository, shared, [base], message)
        ours, theirs = [
            await merge.commit(
                self._repository, await self._trees.of(side), [side, ground], message
            )
            for side in (tip, update.source)
        ]
        await self._repository.keep(f"syncs/{update.id}-ours", ours)
        return ours, theirs

    async def _revert(self, update: Update, tip: str) -> str:
        state = self._log.state
        change = state.changes[update.source]
        tree = await self._trees.undo(tip, [change.step])
        title = f"Revert {change.issue}: {one_line(state.issues[change.issue].title)}"
        message = f"{title}\n\n{update.words}\n\nThis reverts commit {change.commit}."
        return await merge.commit(self._repository, tree, [tip], message)

    async def _hand_over(self, update: Update) -> None:
        await self._repository.keep(f"syncs/{update.id}", update.to_merge[-1])
        key = await self._filing.file_locally(syncs.draft(update), f"{update.id} {update.source}")
        await self._freezer.look()
        self._log.execute(syncs.HandOverSync(update.id, key))
