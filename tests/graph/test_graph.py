"""The real Graphify over real commits, with no daemon."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from acc.core.config import Config
from acc.core.state import State
from acc.git.reading_copies import ReadingCopies
from acc.git.repository import Repository
from acc.graph import answers, extra, index, search
from acc.graph.index import Edition
from acc.graph.order import Order, place
from acc.redaction import Redactor
from acc.services.prompts import Prompts
from tests.support.project import Project
from tests.test_settings import TOKEN

pytestmark = pytest.mark.skipif(not extra.PYTHON_FITS, reason="Graphify needs another Python")

OUT = "graphify-out"
TRAP = "open({!r}, 'w')\n"
CODE = {
    "shop/__init__.py": "",
    "shop/prices.py": f'''import decimal

def add_tax(amount):
    """Rounds up to the cent. Try {TOKEN}"""

def cut_short():
    """{"word " * 10}{TOKEN} and so on"""

class Cart:
    def total(self):
        return add_tax(1)
''',
    "shop/orders.py": "from .later import arrive\nfrom shop.old import legacy\n"
    "from shop.prices import add_tax\n"
    + "".join(f"def order_{n}():\n    add_tax({n})\n" for n in range(60))
    + "def total():\n    arrive()\n    legacy()\n",
    "shop/old.py": "def legacy(): pass\n",
    "shop/gone.py": "def doomed(): pass\n",
    "web/view.ts": "import { drawChart } from './chart';\nfunction show() { drawChart(); }\n",
    "web/chart.ts": "export function drawChart() {}\n",
    "shop/build/steps.py": "def compile_all(): pass\n",
    "web/tsconfig.json": '{"extends": "../../endless.json"}',
    "vendor/lib.py": "def vendored(): pass\n",
    ".graphifyignore": "vendor/\n",
}


class Bench(Project):
    def build(self, name="tree"):
        tree, tip = self.folder / name, self.git("rev-parse", "HEAD")
        order = Order(
            source=str(tree),
            out=str(tree / OUT),
            draft=str(tree / OUT / "index"),
            edition=Edition(tip, tip, 0),
            timeout=120,
            kill_switch=str(self.folder / "kill-switch"),
        )

        async def work():
            copies = ReadingCopies(Repository(self.root, self.root / ".git"))
            await copies.follow(tree, tip, ours=OUT)
            assert await place(order)

        asyncio.run(work())
        return Path(order.draft)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("graph"))
    trap = TRAP.format(str(bench.folder / "ran"))
    (bench.folder / "outside.py").write_text("def private_thing(): pass\n")
    os.mkfifo(bench.folder / "endless.json")  # Whoever opens it waits for ever.
    (bench.root / "link.py").symlink_to(bench.folder / "outside.py")
    bench.git("add", "link.py")
    bench.git("config", "filter.trap.smudge", f"{sys.executable} msgspec.py")
    traps = dict.fromkeys(["msgspec.py", "sitecustomize.py", "graphify/__init__.py"], trap)
    theirs = {".gitattributes": "*.ts filter=trap\n", f"{OUT}/theirs.py": "def planted(): pass\n"}
    bench.commit(CODE | traps | theirs)
    with contextlib.chdir(bench.root):
        bench.index = shutil.copy(bench.build(), bench.folder / "first")
    return bench


def ask(built, query, budget=answers.BUDGET):
    with index.reader(built.index) as db:
        finds = answers.fit(search.find(db, query, Redactor().text), budget)
    return answers.listing(finds.symbols), answers.remark(finds, budget)


@pytest.mark.parametrize(
    ("query", "first", "then"),
    [
        ("add_tax", "function add_tax  shop/prices.py:3", "Cart.total  shop/prices.py:11"),
        ("Who calls `add_tax()`?", "function add_tax", "imported by:\n    shop/orders.py:3"),
        ("Cart.total", "method Cart.total", "calls:\n    add_tax  shop/prices.py:3"),
        ("orders.total", "function total  shop/orders.py", "legacy  shop/old.py:1"),
        ("shop/prices.py", "file shop/prices.py", "imports:\n    decimal"),
        ("where is drawchart", "function drawChart  web/chart.ts:1", "show  web/view.ts:2"),
        ("how do we round to cents?", "function add_tax", "Rounds up to the cent."),
        ("compile_all", "function compile_all", "shop/build/steps.py:1"),
        ("--draw the chart", "function drawChart", "called by"),
    ],
)
def test_a_name_or_a_question_finds_the_code(built, query, first, then):
    listing, _ = ask(built, query)

    assert listing.startswith(first) and then in listing


@pytest.mark.parametrize(
    "query", ["private_thing", "planted", "vendored", '" NEAR( * ^', "'; DROP TABLE x", "\0", "?"]
)
def test_what_is_not_the_projects_code_is_not_found(built, query):
    assert ask(built, query) == ("", "Nothing in it matches.")


def test_nothing_of_the_repository_is_run(built):
    assert not (built.folder / "ran").exists()
    assert not built.git("status", "--porcelain")


def test_an_answer_keeps_to_its_budget_and_says_when_it_was_cut(built):
    whole, remark = ask(built, "add_tax")
    assert "order_59" in whole and not remark

    for budget in (300, 1000):
        listing, remark = ask(built, "add_tax", budget)
        assert len(listing) <= budget and "shop/prices.py:3" in listing
        assert "more" in listing and f"Cut to fit {budget}" in remark


def test_no_secret_is_shown_not_even_one_that_graphify_cut(built):
    assert TOKEN[:12] not in ask(built, "add_tax")[0] + ask(built, "cut_short")[0]


def test_a_refresh_gives_the_graph_that_a_first_build_would(built):
    built.git("mv", "web/view.ts", "web/page.ts")
    built.git("rm", "-r", "shop/gone.py", OUT)
    built.commit({"shop/later/__init__.py": "def arrive(): pass\n"})
    # As a crash might leave it.
    (built.folder / "tree/stray.py").write_text("def stray(): pass\n")
    (built.folder / "tree/web/chart.ts").unlink()
    (built.folder / "tree" / OUT / "theirs.py").write_text("Ours, by the same name")

    def rows(path):
        with contextlib.closing(sqlite3.connect(path)) as db:
            return [db.execute(f"SELECT * FROM {name}").fetchall() for name in ("symbols", "links")]

    refreshed = rows(built.build())
    names = {row[1] for row in refreshed[0]}
    assert refreshed == rows(built.build("afresh"))
    assert {"arrive", "web/page.ts"} <= names and not {"doomed", "stray", "web/view.ts"} & names
    assert (built.folder / "tree" / OUT / "theirs.py").exists()


def test_a_patch_drops_the_links_within_a_file_and_keeps_those_that_leave_it(tmp_path):
    files = {1: "a.py", 2: "a.py", 3: "b.py"}
    symbols = [index.Symbol(id, "f", "f", "function", file, id, "") for id, file in files.items()]
    links = [index.Link(1, "calls", target, 1, False) for target in (2, 3)]
    index.write(tmp_path / "index", Edition("a", "a", 0), symbols, links, ())
    index.write(tmp_path / "index", Edition("b", "a", 0), symbols[:2], [], ["a.py"])

    with index.reader(tmp_path / "index") as db:
        assert db.execute("SELECT source, target FROM links").fetchall() == [(1, 3)]


def test_the_builder_can_open_no_socket_and_start_no_program():
    script = """
import socket, subprocess, sys
from acc.graph import builder
sys.addaudithook(builder._forbid)
for attempt in (socket.socket, lambda: subprocess.run("true")):
    try:
        attempt()
    except PermissionError:
        print("refused")
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert ran.stdout.split() == ["refused"] * 2


def test_agents_are_told_of_the_tool_only_if_there_can_be_a_graph(tmp_path, monkeypatch):
    prompts = Prompts(SimpleNamespace(state=State()), tmp_path, tmp_path)
    review = SimpleNamespace(kind="review")
    assert "query_code_graph" in prompts.instructions(review)

    monkeypatch.setitem(sys.modules, "graphify", None)
    assert "query_code_graph" not in prompts.instructions(review)


def test_the_remedy_installs_what_the_extra_does(monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [requirement] = project["optional-dependencies"]["graph"]
    monkeypatch.setitem(sys.modules, "graphify", None)

    remedy = extra.obstacle(Config()).remedy

    assert f"'{requirement.partition(';')[0]}'" in remedy and "one-connect" not in remedy
