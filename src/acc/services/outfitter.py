"""Makes a worktree fit to work in: ports, set-up, submodules, large files and copied files."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from acc import killing
from acc.core.dispatch import RecordWorktree
from acc.core.quoting import fenced, listed
from acc.core.runs import Run, RunEnded, StopRequested
from acc.core.transaction import Transaction
from acc.errors import Refusal
from acc.git import extras, lfs
from acc.git.files import on_disk, remove
from acc.git.paths import inside
from acc.git.process import Git
from acc.git.stand_in import StandIn
from acc.git.submodules import Submodules
from acc.git.threads import in_thread
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.layout import DataFolder
from acc.runner.handle import Runner
from acc.services import copied_secrets, copies, fence, ports, setup_command
from acc.services.stacks import Stacks


class Outfit(NamedTuple):
    env: dict[str, str]
    git_settings: dict[str, str]
    notes: list[str]
    """For the agent's instructions."""


class Outfitter:
    def __init__(
        self, log: Log, data: DataFolder, worktrees: Worktrees, folder: Path, stacks: Stacks
    ) -> None:
        self.stacks = stacks
        self._log = log
        self._data = data
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self.folder = folder
        self._secrets: set[str] = set()
        self._large: dict[str, set[str]] = {}
        self._fetched: dict[str, list[str]] = {}
        self._fetching = asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[Outfit | None]] = {}
        self._tidying: set[asyncio.Task[None]] = set()

    @property
    def secrets(self) -> set[str]:
        """All that a runner must hide."""
        return self._log.redactor.secrets

    async def learn_secrets(self) -> None:
        """Those in the files that the owner lists for copying."""
        self._fetched.clear()  # a reload is the time to try a failed download again
        self._learn(await in_thread(copied_secrets.in_worktrees, self._data, self.folder))
        with suppress(Refusal):  # a launch meets it again, and fails with it
            await self._to_copy()
            await self._large_files(self._log.state.project.tip)

    async def problems(self) -> list[Refusal]:
        """For pre-flight: what would keep a worktree at the tip from working. Quick."""
        large = await self._large_files(self._log.state.project.tip)
        return [lfs.missing()] if large and not lfs.is_installed() else []

    async def resumes(self, run: Run) -> bool:
        """Whether this run's set-up began before a restart. If not, the way is made clear."""
        runner = Runner(self._data.setup_of(run.id))
        if runner.launched and (runner.attach(listen=False) or runner.exit()):
            return True
        await self._clear_away(run)
        if runner.folder.exists():
            await on_disk(remove, runner.folder)
        for problem in await self.problems():
            raise problem
        return False

    async def outfit(self, run: Run, branch: str | None, head: str) -> Outfit | None:
        """None if the run was stopped meanwhile."""
        task = self._tasks[run.id] = asyncio.create_task(self._outfit(run, branch, head))
        try:
            return await task
        except asyncio.CancelledError:
            if (ours := asyncio.current_task()) and ours.cancelling():
                raise  # the daemon is going down, and set-up runs on
            await self._clear_away(run)
            return None
        except Refusal:
            await self._clear_away(run)
            raise
        finally:
            del self._tasks[run.id]

    def notice(self, transaction: Transaction) -> None:
        for event in (applied.event for applied in transaction.applied):
            if isinstance(event, StopRequested) and event.run in self._tasks:
                self._tasks[event.run].cancel()
            elif isinstance(event, RunEnded):
                # After a restart, a run can end without coming back to its set-up.
                run = self._log.state.runs[event.run]
                if self._stand_in(run).is_up:
                    self._tidying.add(task := asyncio.create_task(self._clear_away(run)))
                    task.add_done_callback(self._tidying.discard)

    async def _outfit(self, run: Run, branch: str | None, head: str) -> Outfit | None:
        config, path = self._log.state.config.worktrees, self._path(run)
        git_dir = self._worktrees.git_dir(path)
        if self._is_stopped(run):
            await self._clear_away(run)
            return None
        numbers = await self._ports(path, config.ports)
        outfit = Outfit(ports.variables(numbers), {}, [])
        files = await self._to_copy()
        git, runner = await self._worktrees.wary_git(path), Runner(self._data.setup_of(run.id))
        if runner.launched or config.setup not in ("", extras.read(git_dir).setup):
            if not runner.launched:
                self._log.execute(RecordWorktree(run.id, branch, head))
                await self._furnish(git, git_dir, head, {})  # set-up may build in a submodule
            async with self._worktrees.lock(path):
                if not await self._set_up(run, runner, outfit.env, files):
                    return None
            await self._outdate_builds(path, head)
        empty = await self._furnish(git, git_dir, head, files)
        if not lfs.is_installed():
            outfit.git_settings.update(lfs.OFF)
        elif await self._large_files(head):
            outfit.git_settings.update(lfs.ON)
        troubles = self._fetched.get(self._log.state.project.tip, [])
        outfit.notes.extend(_notes(numbers, config.setup, list(files), empty, troubles))
        if self.stacks.are_defined or self._log.state.config.stack.per_assignment:
            directions = await self.stacks.door.for_run(run)
            outfit.env.update(directions.env)
            outfit.notes.extend(directions.notes)
            self._learn(directions.secrets)
        return outfit

    async def _set_up(
        self, run: Run, runner: Runner, env: dict[str, str], files: dict[str, Path]
    ) -> bool:
        state, stand_in, path = self._log.state, self._stand_in(run), self._path(run)
        git_dir = self._worktrees.git_dir(path)
        if not runner.launched:
            await on_disk(runner.folder.mkdir, mode=0o700, exist_ok=True)
            await stand_in.put_up(tip := state.project.tip)
            await self._furnish(stand_in.git.using(lfs.ON), stand_in.git_dir, tip, files)
            # `acc kill-all` sets its marker before it looks for runs, so one of us sees the other.
            if not self._is_stopped(run):
                env = env | {"ACC_ISSUE": run.issue, "ACC_CHECKOUT": str(self._repository.root)}
                await setup_command.start(runner, state.config.worktrees, path, env, self.secrets)
        command = await setup_command.finish(runner) if runner.launched else None
        if command and stand_in.is_up and extras.read(git_dir).setup != command:
            await stand_in.hand_over(files)
            note = msgspec.structs.replace(extras.read(git_dir), setup=command)
            await on_disk(note.save, git_dir)
        await stand_in.take_down()
        return command is not None

    async def _furnish(
        self, git: Git, git_dir: Path, commit: str, files: dict[str, Path]
    ) -> list[str]:
        """Add what a checkout of that commit lacks. Returns the submodules that stay empty."""
        empty = []
        large, nested = await self._large_files(commit), (git.cwd / ".gitmodules").exists()
        if large or nested:
            await self._fetch()
        if nested:
            empty = await Submodules(self._repository).check_out(commit, git.cwd, git_dir)
        if large and lfs.is_installed():
            await lfs.fill(git, await lfs.store(self._repository.git, self._repository.common_dir))
        if files:
            note, tracked = extras.read(git_dir), set(await git.fields("ls-files", "-z"))
            await on_disk(copies.put, files, git.cwd, note.copied, tracked)
            await on_disk(note.save, git_dir)
        return empty

    async def _fetch(self) -> None:
        """Only the proved tip may make us download anything."""
        repository, tip = self._repository, self._log.state.project.tip
        async with self._fetching:
            if tip not in self._fetched:
                if large := await self._large_files(tip):
                    await lfs.fetch(repository.git, repository.common_dir, tip, large)
                self._fetched = {tip: await Submodules(repository).fetch(tip)}

    async def _outdate_builds(self, path: Path, head: str) -> None:
        """What set-up built from the proved source must not look newer than the agent's."""
        names = await self._repository.changed_paths(self._log.state.project.tip, head)
        for name in names + await self._worktrees.uncommitted(path):
            if (file := inside(path, name)) and file.is_file():
                await on_disk(os.utime, file)

    async def _clear_away(self, run: Run) -> None:
        """End any set-up at that run's worktree, and put the worktree back."""
        stand_in = self._stand_in(run)
        async with self._worktrees.lock(self._path(run)):
            if stand_in.is_up:
                for each in [r for r in self._log.state.runs if r.worktree == run.worktree]:
                    await killing.end(Runner(self._data.setup_of(each.id)))
                await stand_in.take_down()

    async def _ports(self, path: Path, count: int) -> range:
        return await in_thread(ports.reserve, self._data, path, count) if count else range(0)

    async def _to_copy(self) -> dict[str, Path]:
        """Their secrets are known before they go anywhere."""
        config = self._log.state.config
        if not config.worktrees.copy:
            return {}
        forbidden = [self._data.path, *map(Path.resolve, fence.credentials(config.sandbox))]
        files = await copies.find(self._repository.root, config.worktrees.copy, forbidden)
        self._learn(await in_thread(copied_secrets.of_owner, self._data, files))
        # The owner's checkout may ignore what the integration branch tracks.
        git = self._repository.git.using(GIT_LITERAL_PATHSPECS="1")
        query = ("--name-only", "-z", "--full-tree", self._log.state.project.tip, "--", *files)
        public = set(await git.fields("ls-tree", *query))
        return {name: path for name, path in files.items() if name not in public}

    def _learn(self, secrets: set[str]) -> None:
        # A password such as the project's own name would take paths and settings with it.
        public = f"{self.folder} {self._repository.root} {self._log.state.config}"
        new = {
            s for s in secrets - self._secrets if not (s in public or copied_secrets.is_our_word(s))
        }
        if new:
            self._secrets |= new
            self._log.redactor.learn(new)

    async def _large_files(self, commit: str) -> set[str]:
        if commit not in self._large:
            found = await lfs.objects(self._repository.git, commit)
            tip = self._log.state.project.tip
            self._large = {sha: each for sha, each in self._large.items() if sha == tip}
            self._large[commit] = found
        return self._large[commit]

    def _is_stopped(self, run: Run) -> bool:
        return self._log.state.runs[run.id].stopping or self._data.kill_switch.exists()

    def _path(self, run: Run) -> Path:
        return self.folder.resolve() / run.worktree

    def _stand_in(self, run: Run) -> StandIn:
        return StandIn(self._worktrees, self._path(run))


def _notes(
    numbers: range, setup: str, copied: list[str], empty: list[str], troubles: list[str]
) -> list[str]:
    notes = []
    if numbers:
        notes.append(
            f"Ports {numbers[0]} to {numbers[-1]} are this worktree's own: start servers only on "
            "those. `$ACC_PORT` is the first, and `$ACC_PORTS` lists them."
        )
    if setup:
        notes.append(
            "This set-up command was run here, on the integration branch's files. Dependencies "
            f"that your branch changes are not installed yet.\n{fenced(setup)}"
        )
    if copied:
        notes.append(f"Never commit or quote the owner's private files: {listed(copied)}.")
    if empty:
        notes.append(f"These submodules are not available, and so are empty: {listed(empty)}.")
    return notes + troubles
