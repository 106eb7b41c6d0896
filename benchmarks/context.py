"""`make bench`: times reading and searching a vault of 5,000 notes, through MCP and the API."""

import itertools
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import httpx
import psutil

from acc.tokens import Tokens
from tests.support.project import Project, until

NOTES, SAMPLES, BUDGET = 5000, 60, 0.050

chance = random.Random(1)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(20_000)]
# By Zipf's law, as in prose: the commonest words are in every note.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=count))


def any_note() -> int:
    return chance.randrange(1, NOTES)


def fill(vault: Path) -> None:
    for number in range(NOTES):
        path = vault / f"Area {number % 50}/Note {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        sections = [
            f"## Part {part}\n\n{words(chance.randint(20, 180))} [[Note {any_note()}]]"
            for part in range(4)
        ]
        properties = f"---\ntags: [{words(1)}]\naliases: [Alias {number}]\n---"
        path.write_text("\n\n".join([properties, f"# {words(4)}", *sections, "[[Note 0]]\n"]))


def timings(call: Callable[[], object]) -> Iterator[float]:
    for _ in range(SAMPLES):
        start = time.perf_counter()
        call()
        yield time.perf_counter() - start


def measure(project: Project) -> bool:
    vault = project.folder / "vault"
    fill(vault)
    size = sum(path.stat().st_size for path in vault.rglob("*.md"))
    print(f"{NOTES:,} notes, {size / 1e6:.0f} MB; median and 95th percentile of {SAMPLES} calls")
    project.commit({".acc/contract.md": words(1000)})
    project.config["context"] = {"vault": str(vault)}
    project.agent("dev", "agent.say('Here'); wait_for('never')").up()
    client = httpx.Client(base_url=project.data.address().url, trust_env=False, timeout=120)

    def api(path: str, **query: str) -> dict:
        reply = client.get(f"/api/context/{path}", params=query, headers=project.headers)
        return reply.raise_for_status().json()

    def tool(**arguments: str) -> None:
        token = Tokens(project.data.install_token).for_run("R1")
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        call = {"name": "read_context", "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = client.post("/mcp", json=body, headers=headers).json()["result"]
        assert not result["isError"] and "No note" not in str(result), result

    def until_indexed(what: str) -> None:
        start = time.perf_counter()
        assert api("search")["notes"] == NOTES
        print(f"  {what}: {time.perf_counter() - start:.2f} s")

    def edit_and_find() -> None:
        word = f"fresh{next(edits)}x"
        with (vault / "Area 1/Note 1.md").open("a") as note:
            note.write(f"{word}\n")
        while not api("search", query=word)["hits"]:
            pass

    until_indexed("first indexing")
    project.acc("down")
    project.up().start()
    project.hears("R1")
    edits = itertools.count()
    cases = {
        "MCP: list": tool,
        "MCP: the contract": lambda: tool(name="contract"),
        "MCP: a note by wikilink": lambda: tool(name=f"[[Note {any_note()}#Part 2]]"),
        "MCP: a note by alias": lambda: tool(name=f"Alias {any_note()}"),
        "MCP: a note that all link to": lambda: tool(name="Note 0"),
        "MCP: search, two words": lambda: tool(query=words(2)),
        "MCP: search, a word in every note": lambda: tool(query=WORDS[0]),
        "MCP: search, twelve words": lambda: tool(query=words(12)),
        "API: a note": lambda: api("text", name=f"Note {any_note()}"),
        "API: search, two words": lambda: api("search", query=words(2)),
        "API: search, a word in every note": lambda: api("search", query=WORDS[0]),
        "API: search, two letters of a word": lambda: api("search", query=words(1)[:2]),
        "API: from an edit until search finds it": edit_and_find,
    }
    slowest = 0.0
    for what, call in cases.items():
        times = sorted(timings(call))
        median, high = statistics.median(times), times[int(SAMPLES * 0.95) - 1]
        print(f"  {what}: {median * 1000:.1f} ms, {high * 1000:.1f} ms")
        slowest = max(slowest, high)
    engine = psutil.Process(project.data.address().pid)
    until(lambda: not engine.cpu_percent(1))
    print(f"  idle CPU over 10 s: {engine.cpu_percent(10):.1f}%")
    return slowest <= BUDGET


def main() -> None:
    with (
        tempfile.TemporaryDirectory(dir=Path.home() / ".cache") as folder,
        closing(Project(Path(folder))) as project,
    ):
        if not measure(project):
            sys.exit(f"Over the budget of {BUDGET * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
