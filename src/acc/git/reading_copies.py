"""Files of a commit for a parser to read: a link becomes a plain file, and no filter runs."""

from pathlib import Path

from acc.git.files import on_disk, remove, write
from acc.git.process import SLOW, Git
from acc.git.worktrees import Worktrees

SETTINGS = {
    "core.logAllRefUpdates": "false",
    "core.sparseCheckout": "false",
    "core.sparseCheckoutCone": "false",
    "core.splitIndex": "false",
    "core.symlinks": "false",
    "index.sparse": "false",
    "sparse.expectFilesOutsideOfPatterns": "true",
}


class ReadingCopies(Worktrees):
    async def follow(self, path: Path, sha: str, *, ours: str) -> None:
        """Move a detached worktree there, from any state, and rewrite only what differs.

        Its folder `ours` is left alone, even by a commit that has one of that name.
        """
        await on_disk(self._mend, path, ours)
        git = (await self._inert(self._git(path))).using({"core.sparseCheckout": "true"})
        await git("update-ref", "--no-deref", "HEAD", sha)
        await git("read-tree", "--reset", "-u", "HEAD", limit=SLOW)
        await git("clean", "-ffdxq", f"--exclude=/{ours}", "--", f":!{ours}", limit=SLOW)

    async def changed(self, old: str, new: str) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames")
        return await self.repository.git.fields("diff-tree", *options, old, new)

    async def excerpt(self, path: Path, sha: str, files: list[str], *, names: list[str]) -> None:
        """Fill a plain folder with those of `files` that exist, and all that have these `names`."""
        await on_disk(remove, path)
        await on_disk((path / ".git").mkdir, parents=True)
        git = await self._inert(
            Git(path).using(
                GIT_DIR=self.repository.common_dir,
                GIT_WORK_TREE=path,
                GIT_INDEX_FILE=path / ".git/index",
            )
        )
        await git("read-tree", sha, limit=SLOW)
        wanted = [f":(literal){file}" for file in files] + [f":(glob)**/{name}" for name in names]
        await git("checkout-index", "-z", "--stdin", stdin=await git("ls-files", "-z", *wanted))

    async def _inert(self, git: Git) -> Git:
        query = ("--name-only", "-z", "--get-regexp", r"^filter\.")
        filters = await self.repository.git.fields("config", *query, ok=(0, 1))
        return git.using(SETTINGS | dict.fromkeys(filters, ""))

    def _mend(self, path: Path, ours: str) -> None:
        git_dir = self.git_dir(path)
        for folder in (path / ours, git_dir / "info"):
            folder.mkdir(parents=True, exist_ok=True)
        for lock in git_dir.glob("*.lock"):  # a crash left it, since nobody else works here
            remove(lock)
        write(git_dir / "info/sparse-checkout", f"/*\n!/{ours}\n")
        self._link(path)
