"""Starting a run: its worktree, its hooks, its files, and last its process. All safe to repeat."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec

from acc import environment, preflight
from acc.core import dispatch, names, team
from acc.core.assignments import Assignment, TermsEdited
from acc.core.runs import Run
from acc.core.transaction import Transaction
from acc.core.transcript import Usage
from acc.errors import Refusal
from acc.git import hooks, notary, signing
from acc.git.worktrees import Worktrees
from acc.harnesses.protocol import Brief
from acc.kernel import Cursor, Log
from acc.layout import DataFolder, write_private
from acc.runner.handle import Runner, Spec
from acc.services import fence, reach
from acc.services.context.briefing import Briefing
from acc.services.outfitter import Outfit, Outfitter
from acc.services.prompts import Prompts
from acc.tokens import Tokens


class Launcher:
    def __init__(
        self,
        log: Log,
        data: DataFolder,
        worktrees: Worktrees,
        outfitter: Outfitter,
        prompts: Prompts,
        briefing: Briefing,
        tokens: Tokens,
        tools_url: Callable[[], Awaitable[str]],
    ) -> None:
        self._log = log
        self._data = data
        self._worktrees = worktrees
        self._outfitter = outfitter
        self._prompts = prompts
        self._briefing = briefing
        self._tokens = tokens
        self._tools_url = tools_url

    async def launch(self, run: Run, runner: Runner) -> None:
        state = self._log.state
        preflight.require_ready(state.config, team.find(state, run.agent), os.environ)
        assignment = state.assignments[run.assignment]
        if await self._outfitter.resumes(run):
            branch, head = assignment.branch, run.first_head
        else:
            worktree = self._outfitter.folder / assignment.worktree
            branch, head = await self._open_worktree(assignment, worktree)
        if outfit := await self._outfitter.outfit(run, branch, head):
            await self._start(run, runner, branch, head, outfit)

    async def _start(
        self, run: Run, runner: Runner, branch: str | None, head: str, outfit: Outfit
    ) -> None:
        shared = await self._briefing.section(self._log.state.assignments[run.assignment])
        state = self._log.state  # read afresh, since set-up may have taken long
        config, assignment = state.config, state.assignments[run.assignment]
        agent = team.find(state, run.agent)
        worktree = self._outfitter.folder / assignment.worktree
        hooks_folder = self._data.hooks / assignment.id
        committer = names.committer(run.agent, run.issue)
        git_config = await self._worktrees.repository.config()
        desk = await notary.open_desk(hooks_folder) if signing.is_on(git_config) else None
        assignment = msgspec.structs.replace(assignment, branch=branch)
        git_dir = self._worktrees.git_dir(worktree)
        home = self._data.harnesses / run.harness
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        earlier = (state.runs[id] for id in assignment.runs)
        used = (each.usage for each in earlier if each.session == assignment.session)
        env = outfit.env | preflight.agent_env(agent, os.environ)
        walls = None
        if not agent.unsandboxed:
            env |= fence.variables(self._data)
            walls = fence.around(worktree, git_dir, branch, self._data, config.sandbox, desk)
        walls, helpers, notes = await reach.open_up(walls, env, runner.folder)
        notes = [*outfit.notes, *notes]
        brief = Brief(
            nonce=f"{run.id}/{run.started}",
            agent=agent,
            provider=preflight.provider(config, agent, os.environ),
            env=env,
            worktree=worktree,
            folder=runner.folder,
            home=home,
            instructions="\n\n".join([self._prompts.instructions(assignment), *notes]),
            guides=self._prompts.guides(worktree),
            prompt=self._prompts.opening(assignment, shared),
            session=assignment.session,
            used=sum(used, Usage()),
            may_edit=assignment.kind == "implement",
            mcp_url=await self._tools_url(),
            mcp_token=self._tokens.for_run(run.id),
            fence=walls,
        )
        harness = preflight.harness(run.harness)
        launch, opening = harness.launch(brief), harness.begin(brief)
        git_env = await hooks.install(
            self._worktrees,
            hooks_folder,
            worktree,
            scope=assignment.terms.scope,
            protected=(*config.project.protected_branches, config.project.integration_branch),
            start=assignment.base,
            ignore=launch.litter,
            settings=outfit.git_settings | (notary.settings(hooks_folder) if desk else {}),
            config=git_config,
        )
        for name, text in launch.files.items():
            write_private(runner.folder / name, text)
        for send in opening.send:
            runner.send(*send)
        cursor = Cursor(run.id, 0, msgspec.json.encode(opening.state))
        self._log.execute(dispatch.RecordWorktree(run.id, branch, head), cursor=cursor)
        env = {**brief.env, **git_env, **launch.env, "ACC_ISSUE": run.issue, "ACC_RUN": run.id}
        env["PATH"] = f"{hooks_folder / 'bin'}:{env.get('PATH', os.defpath)}"
        env["GIT_COMMITTER_NAME"] = committer
        helpers += [self._notary(desk, committer)] if desk else []
        spec = Spec(launch.argv, str(worktree), helpers)
        # `acc kill-all` sets its marker before it looks for runs, so one of us sees the other.
        if not (state.runs[run.id].stopping or self._data.kill_switch.exists()):
            await runner.launch(spec, env, self._outfitter.secrets)

    def notice(self, transaction: Transaction) -> None:
        """The hook must know of a wider scope before the agent hears the yes that widened it."""
        for applied in transaction.applied:
            if isinstance(applied.event, TermsEdited):
                hooks.widen(self._data.hooks / applied.event.assignment, applied.event.terms.scope)
        self._outfitter.notice(transaction)

    def _notary(self, desk: Path, committer: str) -> list[str]:
        """Its command line, with variables that the agent does not get."""
        own = [f"{name}={os.environ[name]}" for name in environment.SIGNING if name in os.environ]
        return ["/usr/bin/env", *own, *notary.command(desk, self._worktrees.repository, committer)]

    async def _open_worktree(self, assignment: Assignment, path: Path) -> tuple[str | None, str]:
        """Its branch, and the commit that it is at."""
        state = self._log.state
        if assignment.kind != "implement":
            reviewed = state.submissions.get(assignment.submission or "")
            sha = reviewed.sha if reviewed else state.project.tip
            await self._worktrees.detach(path, sha)
            return None, sha
        assert assignment.branch
        if assignment.base is None or await self._was_thrown_away(assignment, path):
            start = state.project.tip
            return await self._worktrees.create(path, assignment.branch, start), start
        await self._worktrees.reopen(path, assignment.branch)
        if head := await self._worktrees.repository.branch_tip(assignment.branch):
            return assignment.branch, head
        raise Refusal("no_branch", f"The branch {assignment.branch} is gone.", "Restore it.")

    async def _was_thrown_away(self, assignment: Assignment, path: Path) -> bool:
        """The owner has deleted the earlier work, and assigned the issue anew."""
        if assignment.runs[1:] or self._worktrees.is_filled(path):
            return False
        return not await self._worktrees.repository.branch_tip(assignment.branch or "")
