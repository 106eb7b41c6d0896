"""The shared context on a real log and real files, with no daemon."""

import asyncio

import pytest

from acc.core.config import ContextConfig
from acc.services.context.service import SharedContext
from tests.support.story import story

__all__ = ["story"]


class Team:
    def __init__(self, story, folder, runner):
        self.story, self.state, self.run = story, story.state, runner.run
        self.root, self.data, self.vault = folder / "repo", folder / "data", folder / "vault"
        for each in (self.root, self.data, self.vault):
            each.mkdir()
        self.shared = None
        self.configure()
        self.restart()

    def configure(self, **settings):
        usual = {"vault": str(self.vault), "notes": "One Connect"}
        self.story.configure(context=ContextConfig(**usual | settings))

    def restart(self):
        if self.shared:
            self.shared.librarian.close()
        log = self.story.log
        self.shared = SharedContext(log, log.events.page, self.root, self.data)
        log.listeners[:] = [self.shared.scribe.notice]

    def save(self, files, folder=None):
        for name, content in files.items():
            path = (folder or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def note(self, files):
        self.save(files, self.vault)

    def look(self):
        self.run(self.shared.freezer.look())

    def assign(self, key="ACC-1", **terms):
        if not self.state.issues.get(key):
            self.story.write(key=key)
        self.look()
        self.story.assign("a", key, **terms)

    def assignment(self, key="ACC-1"):
        return self.state.assignments[self.state.issues[key].assignment]

    def prompt(self, key="ACC-1"):
        return self.run(self.shared.briefing.section(self.assignment(key)))

    def tool(self, name="", query="", page=1, key="ACC-1"):
        return self.run(self.shared.briefing.answer(self.assignment(key), name, query, page))

    def read(self, name):
        return self.run(self.shared.reader.read((), name))

    def search(self, query):
        return [hit.path for hit in self.run(self.shared.librarian.search(query, 10))]

    def written(self):
        """Our notes by their paths, once all that is owed is done."""
        self.run(self.shared.scribe.catch_up())
        assert not list(self.shared.scribe.owed(self.state))
        ours = self.vault / "One Connect"
        return {str(p.relative_to(ours)): p.read_text() for p in ours.rglob("*") if p.is_file()}


@pytest.fixture
def team(story, tmp_path):
    with asyncio.Runner() as runner:
        team = Team(story, tmp_path, runner)
        yield team
        team.shared.librarian.close()
