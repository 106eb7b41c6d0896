"""The runner's life: claim the folder, start the CLI, pump its pipes, end it, record how."""

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

from acc.runner import files, system
from acc.runner.inbox import NEVER, Inbox

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
# Python ignores the first two and a shell may have ignored the third. The CLI would inherit that.
_RESET_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGQUIT)


def main(folder: str) -> None:
    run = Run(folder, secrets=json.load(sys.stdin))
    if run.claim():
        run.supervise()


class Run:
    def __init__(self, folder: str, secrets: list[str]) -> None:
        self._folder = folder
        self._marker = os.urandom(16).hex()
        self._secrets = secrets
        self._most_output: int | None = None
        self._pid: int | None = None
        self._code: int | None = None
        self._inbox_bell = self._make_bell(files.INBOX_BELL)
        self._output_bell = self._make_bell(files.OUTPUT_BELL)
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        self._their_ends = (stdin[0], stdout[1], stderr[1])
        self._our_ends = {files.STDOUT: stdout[0], files.STDERR: stderr[0]}
        self._inbox = Inbox(self._path(files.INBOX), stdin[1])

        self._signals, wakeup = os.pipe()
        os.set_blocking(self._signals, False)
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self._inbox, "stop", True))
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def claim(self) -> bool:
        claim = {"pid": os.getpid(), "argv": sys.orig_argv, "marker": self._marker}
        try:
            files.publish(self._path(files.CLAIM), json.dumps(claim).encode())
        except FileExistsError:
            return False
        os.dup2(2, 1)  # the launcher is waiting for our stdout to close
        return True

    def supervise(self) -> None:
        adopts = system.adopt_orphans()
        self._inbox.read()
        error = "" if self._inbox.stop else self._start()

        # Imported only now, so that the CLI starts up while we do.
        from acc.redaction import Redactor
        from acc.runner.output import Output

        redactor = Redactor(self._secrets)
        self._outputs = [
            Output(pipe, self._path(name), redactor.stream(), self._output_bell, self._most_output)
            for name, pipe in self._our_ends.items()
        ]
        while not (ended_by := self._ending()):
            self._pump(max(self._inbox.deadline - time.monotonic(), 0))
        # Where orphans come to us, having no children proves that nothing is left.
        if self._reap() or not adopts or ended_by != "itself":
            from acc.runner import descendants

            descendants.end(self._marker, os.getpid(), self._pump)
            self._reap()
        for output in self._outputs:
            output.close()
        files.remove_bells(self._folder)
        exit = json.dumps({"code": self._code, "ended_by": ended_by, "error": redactor.text(error)})
        files.when_there_is_room(lambda: files.publish(self._path(files.EXIT), exit.encode()))

    def _start(self) -> str:
        """Returns the reason if the CLI could not be started."""
        try:
            with open(self._path(files.SPEC), "rb") as file:
                spec = json.load(file)
            self._most_output = spec["most_output"]
            for helper in spec["helpers"]:
                self._spawn(helper, {2: self._their_ends[2]})
            os.chdir(spec["cwd"])
            self._pid = self._spawn(spec["argv"], dict(enumerate(self._their_ends)))
        except (OSError, ValueError) as error:
            return str(error)
        finally:
            os.chdir(self._folder)  # or we would count as a user of the worktree
            for end in self._their_ends:
                os.close(end)
        return ""

    def _spawn(self, argv: list[str], ends: dict[int, int]) -> int:
        return os.posix_spawnp(
            argv[0],
            argv,
            {**os.environ, files.MARKER: self._marker},
            file_actions=[(os.POSIX_SPAWN_DUP2, end, number) for number, end in ends.items()],
            setpgroup=0,
            setsigdef=_RESET_SIGNALS,
        )

    def _ending(self) -> str | None:
        if self._code is not None:
            return "itself"
        if self._inbox.stop:
            return "stop"
        if self._pid is None:
            return "itself"
        if time.monotonic() >= self._inbox.deadline:
            return "grace"
        return None

    def _pump(self, timeout: float) -> None:
        """Sleeps until there is something to do, and does it."""
        for output in self._outputs:
            if output.unwritten and not output.flush():
                timeout = min(files.RETRY, timeout)
        pipes = {out.pipe: out for out in self._outputs if out.open and not out.unwritten}
        stdin = [self._inbox.stdin] if self._inbox.unsent and self._inbox.stdin else []
        # select, because on macOS poll and kqueue are unreliable on named pipes.
        ready, writable, _ = select.select(
            [self._signals, self._inbox_bell, *pipes],
            stdin,
            [],
            None if timeout == NEVER else timeout,
        )
        if writable:
            self._inbox.forward()
        for source in ready:
            if source in pipes:
                pipes[source].read()
                continue
            files.hush(source)
            self._inbox.read()
            self._reap()

    def _reap(self) -> bool:
        """Collects the children that have ended, and says whether any are left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            if pid == self._pid and self._code is None:
                self._code = os.waitstatus_to_exitcode(status)

    def _make_bell(self, name: str) -> int:
        with suppress(FileExistsError):
            os.mkfifo(self._path(name), 0o600)
        return files.open_bell(self._path(name))

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)
