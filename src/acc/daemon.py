"""The composition root: builds the services of one project's engine and wires them together."""

import asyncio

from acc import in_use, settings
from acc.core.base import OWNER
from acc.core.config import CONFIG_FILE
from acc.core.project import Configure
from acc.egress import HttpEgress
from acc.engine import Engine
from acc.git.repository import Repository
from acc.git.trees import Trees
from acc.git.worktrees import Worktrees
from acc.kernel import Clock, Service
from acc.layout import Checkout, DataFolder, project_id
from acc.services.activity import Activities
from acc.services.attesting import Attesting
from acc.services.checker import Checker
from acc.services.chores import Chores
from acc.services.clashes import Clashes
from acc.services.cleaner import Cleaner
from acc.services.code_graph import CodeGraph
from acc.services.collector import Collector
from acc.services.context.service import SharedContext
from acc.services.desk import Desk
from acc.services.disk import Disk
from acc.services.errands import Errands
from acc.services.feed import Feed
from acc.services.graph_queries import GraphQueries
from acc.services.handwork import Handwork
from acc.services.holds import Holds
from acc.services.keep_awake import KeepAwake
from acc.services.kill_switch import KillSwitch
from acc.services.launcher import Launcher
from acc.services.merger import Merger
from acc.services.notifier import Notifier
from acc.services.offering import Offering
from acc.services.outfitter import Outfitter
from acc.services.planning import Planning
from acc.services.prompts import Prompts
from acc.services.proposals import Proposals
from acc.services.protection import Protection
from acc.services.prover import Prover
from acc.services.readiness import Readiness
from acc.services.refusals import Refusals
from acc.services.rules import Rules
from acc.services.scheduler import Scheduler
from acc.services.settings_editor import SettingsEditor
from acc.services.stacks import Stacks
from acc.services.supervisor import Supervisor
from acc.services.tracking.service import Tracking
from acc.services.transcripts import Transcripts
from acc.services.trials import Trials
from acc.services.updater import Updater
from acc.services.upstream import Upstreams
from acc.services.watchdog import Watchdog
from acc.sessions import Sessions
from acc.tokens import Tokens


class Daemon:
    def __init__(self, checkout: Checkout, data: DataFolder, url: str, clock: Clock) -> None:
        self.checkout = checkout
        self.data = data
        self.url = url
        self.clock = clock
        self.worktrees_folder = folder = data.worktrees(checkout)
        self.tools_ready = asyncio.Event()
        self.stopping = asyncio.Event()
        self.tokens = Tokens(data.install_token)
        self.sessions = Sessions(data.session_key, url, clock)
        self.engine = log = Engine(data.database, clock)
        self._repository = repository = Repository(*checkout)
        worktrees = Worktrees(repository)
        collector = Collector(log, worktrees, folder)

        self.feed = Feed(log)
        self.context = SharedContext(log, log.events.page, checkout.root, data.path)
        freezer = self.context.freezer
        self.prompts = Prompts(log, folder, data.runs)
        self.transcripts = Transcripts(log, data.runs)
        self.activities = Activities(clock)
        self.checker = Checker(log, data, repository, project_id(checkout))
        self.handwork = Handwork(log, worktrees, folder, collector)
        trees = Trees(worktrees, folder / "carry")
        self.upstreams = Upstreams(log, clock, trees)
        egress = HttpEgress()
        self.tracking = Tracking(
            log,
            clock,
            log.outbox,
            egress,
            self.upstreams,
            data.path,
            project_id(checkout),
            freezer.look,
        )
        self.updater = Updater(
            log, trees, self.checker, self.upstreams, self.tracking.filing, freezer
        )
        self.planning = Planning(log, self.tracking.filing, project_id(checkout), freezer.look)
        self.offering = Offering(log, trees, self.checker, self.upstreams)
        self._merger = Merger(
            log, worktrees, folder / "merge", self.checker, collector, self.updater
        )
        self.stacks = Stacks(log, data, worktrees, folder, project_id(checkout))
        self.outfitter = Outfitter(log, data, worktrees, folder, self.stacks)
        self.readiness = Readiness(log, repository, self.outfitter, freezer)
        self.desk = Desk(log, collector, self.readiness, trees, freezer, self.planning)
        watchdog = Watchdog(log, clock)
        launcher = Launcher(
            log,
            data,
            worktrees,
            self.outfitter,
            self.prompts,
            self.context.briefing,
            self.tokens,
            self._tools_url,
        )
        supervisor = Supervisor(
            log,
            data,
            folder,
            launcher,
            collector,
            self.transcripts,
            self.activities,
            watchdog,
            self._tools_url,
        )
        prover = Prover(log, repository, self.checker)
        self.trials = Trials(log, worktrees, folder, self.checker)
        self.refusals = Refusals(log, clock)
        self.kill_switch = KillSwitch(log, data.kill_switch)
        self.editor = SettingsEditor(log, checkout.root, self._configure)
        self.configure = self.editor.reload
        self.proposals = Proposals(log, self.editor, egress)
        errands = Errands(log, clock, checkout.root, data, self.stopping)
        self.chores = Chores(log, checkout.root, errands, self.editor, self.upstreams)
        self.attesting = Attesting(log, errands, data.path / "receipts")
        self._protection = Protection(log, repository)
        self.cleaner = Cleaner(log, clock, data, worktrees, folder)
        self.disk = Disk(log, clock, data, repository, self.cleaner)
        self.notifier = Notifier(log, clock, data, egress, checkout.root.name)
        clashes = Clashes(log, worktrees, folder / "trial-merge")
        self.graph = CodeGraph(log, repository, data.graph_worktree(checkout), data.kill_switch)
        services: list[Service] = [
            Rules(log, clock, self.disk),
            supervisor,
            watchdog,
            self.readiness,
            prover,
            self.trials,
            Holds(log, self.editor),
            self._merger,
            self.upstreams,
            self.updater,
            self.offering,
            self.tracking,
            self.planning,
            self.proposals,
            self.context,
            self.stacks,
            self._protection,
            self.cleaner,
            self.disk,
            self.notifier,
            clashes,
            self.graph,
            KeepAwake(),
        ]
        self._scheduler = Scheduler(log, clock, services, before=self.kill_switch.follow_marker)
        self.graph_queries = GraphQueries(log, self.graph, self._scheduler.poke)
        log.listeners += [
            lambda _: self._scheduler.poke(),
            launcher.notice,
            supervisor.notice,
            self._protection.notice,
            clashes.notice,
            self.cleaner.notice,
            self.transcripts.notice,
            self.feed.notice,
            errands.notice,
            self.trials.notice,
            self.context.scribe.notice,
            self.stacks.notice,
            self.tracking.courier.notice,
        ]

    async def _configure(self) -> None:
        """Put `acc.toml` into effect, and create the integration branch if it is missing."""
        config = settings.load(self.checkout.root)
        baseline = await self._repository.branch_tip(config.project.integration_branch)
        is_ours = not baseline or (self.checkout.root / CONFIG_FILE).exists()
        baseline = baseline or await self._repository.head()
        assert baseline, "start-up has required a commit"
        self.engine.learn_secrets(config)
        self.engine.execute(Configure(config, baseline), OWNER)
        self.tracking.follow_settings()
        self.graph.start_over()
        if is_ours:
            in_use.note(self.data, config.project)
        await self.outfitter.learn_secrets()
        self.readiness.start_over()
        self.kill_switch.follow_marker()
        await self._merger.look_at_branch()
        await self.tracking.catch_up()
        await self._protection.look()
        self.hurry()

    def hurry(self) -> None:
        """Try again at once whatever has failed."""
        self._scheduler.retry_now()
        self._scheduler.poke()

    async def work(self) -> None:
        """Do what the state calls for, until cancelled. Runs outlive that; checks do not."""
        await asyncio.gather(self._scheduler.run(), self.checker.recover())

    async def _tools_url(self) -> str:
        await self.tools_ready.wait()
        return f"{self.url}/mcp"
