"""Runs' transcripts, and checks' logs."""

from itertools import chain
from typing import Any

from litestar import get
from litestar.response import Stream

from acc.core.runs import Run
from acc.daemon import Daemon
from acc.errors import Refusal
from acc.runner.handle import Runner
from acc.server.streams import file_contents, json_lines


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    def find(id: str) -> Run:
        """An issue's key stands for its latest run."""
        issue = state.issues.get(id)
        if issue is None:
            return state.runs[id]
        if runs := [run for run in state.runs if run.issue == issue.id]:
            return runs[-1]
        raise Refusal("not_found", f"{issue.id} has had no run.", "See `acc status`.")

    @get("/runs/{id:str}")
    async def show_run(id: str, wait: bool = False) -> Run:
        """With `wait`, the reply comes when the run has ended."""
        id = find(id).id
        while wait and state.runs[id].live:
            await daemon.feed.next_commit().wait()
        return state.runs[id]

    @get("/runs/{id:str}/transcript")
    async def transcript(id: str, follow: bool = False) -> Stream:
        return json_lines(daemon.transcripts.read(find(id), follow=follow))

    @get("/runs/{id:str}/stderr")
    async def stderr(id: str) -> Stream:
        """What the set-up command printed, and then the tool's standard error."""
        id = find(id).id
        setup, tool = Runner(daemon.data.setup_of(id)), Runner(daemon.data.runs / id)
        return _joined(file_contents(setup.stderr), file_contents(tool.stderr))

    @get("/checks/{id:str}/log")
    async def check_log(id: str) -> Stream:
        return file_contents(daemon.checker.log_of(state.checks[id]))

    return [show_run, transcript, stderr, check_log]


def _joined(first: Any, second: Any) -> Stream:
    chunks = chain(first.iterator, second.iterator)
    return Stream(chunks, media_type=first.media_type, headers=first.headers)
