"""The settings in `acc.toml`. Every one has a default."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

CONFIG_FILE = "acc.toml"
SUBSCRIPTION = "subscription"

Role = Literal["lead", "engineer", "reviewer", "qa", "researcher"]
Quality = Literal["low", "medium", "high"]
EvidenceKind = Literal["production", "device"]
Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]
Megabytes = Annotated[int, Meta(ge=0, le=10**9)]
Seconds = Annotated[float, Meta(gt=0, le=365 * 86400)]
Text = Annotated[str, Meta(min_length=1)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ProjectConfig(Section, frozen=True):
    key: str = "ACC"
    integration_branch: Text = "integration"
    protected_branches: tuple[Text, ...] = ("main", "master")


class CheckTable(Section, frozen=True):
    """A check with settings of its own. What it leaves out comes from `[checks]`."""

    command: Text
    folder: str = "."
    image: str | None = None
    prepare: str | None = None
    prepare_inputs: tuple[Text, ...] | None = None
    env: dict[str, str] = {}
    paths: tuple[Text, ...] = ()
    timeout: Seconds | None = None
    reports: tuple[Text, ...] = ()
    """JUnit XML files that the command writes, as globs from its folder."""
    known_failures: tuple[Text, ...] = ()
    services: tuple[Text, ...] = ()


class CheckSpec(Struct, frozen=True, kw_only=True):
    """All that defines one check."""

    name: str
    command: str
    runtime: str
    folder: str = "."
    image: str = ""
    toolchain: tuple[str, ...] = ()
    prepare: str = ""
    prepare_inputs: tuple[str, ...] = ()
    prepare_timeout: float = 1800.0
    env: dict[str, str] = {}
    paths: tuple[str, ...] = ()
    timeout: float = 900.0
    reports: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
    services: tuple[str, ...] | UnsetType = UNSET
    """Left out when there are none, so that such a check keeps the digest that it has had."""


class ChecksConfig(Section, frozen=True):
    runtime: str = "docker"
    image: str = ""
    toolchain: tuple[Text, ...] = ()
    prepare: str = ""
    prepare_inputs: tuple[Text, ...] = ()
    prepare_timeout: Seconds = 1800.0
    env: dict[str, str] = {}
    timeout: Seconds = 900.0
    parallel: Annotated[int, Meta(ge=1, le=64)] = 2
    required: dict[str, Text | CheckTable] = {}

    def spec(self, name: str, check: str | CheckTable) -> CheckSpec:
        table = CheckTable(command=check) if isinstance(check, str) else check
        inputs = self.prepare_inputs if table.prepare_inputs is None else table.prepare_inputs
        return CheckSpec(
            name=name,
            command=table.command,
            runtime=self.runtime,
            folder=table.folder,
            image=table.image or self.image,
            toolchain=self.toolchain,
            prepare=self.prepare if table.prepare is None else table.prepare,
            prepare_inputs=inputs,
            prepare_timeout=self.prepare_timeout,
            env=self.env | table.env,
            paths=table.paths,
            timeout=table.timeout or self.timeout,
            reports=table.reports,
            known_failures=table.known_failures,
            services=table.services or UNSET,
        )

    def specs(self) -> list[CheckSpec]:
        return [self.spec(name, check) for name, check in self.required.items()]


class AgentConfig(Section, frozen=True):
    harness: str = "claude-headless"
    preset: Literal["", "gemini", "opencode"] = ""
    role: Role = "engineer"
    mode: Literal["normal", "coordinator-only"] = "normal"
    model: str = ""
    concurrency: Annotated[int, Meta(ge=1, le=8)] = 1
    provider: str = SUBSCRIPTION
    command: tuple[Text, ...] = ()
    env: tuple[Text, ...] = ()
    unsandboxed: bool = False
    enabled: bool = True
    quality: Quality | None = None
    login: str = ""
    fallback: str = ""
    reserve: Annotated[int, Meta(ge=0, le=99)] = 0


class Prices(Section, frozen=True):
    """For a million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None


class ProviderConfig(Section, frozen=True):
    base_url: str = ""
    key_env: str = ""
    bills: bool = True
    prices: Prices | None = None


class BudgetsConfig(Section, frozen=True):
    per_issue: Annotated[float, Meta(gt=0, le=1_000_000)] = 10.0
    per_day: Annotated[float, Meta(gt=0, le=1_000_000)] = 50.0


class QualityCategory(Section, frozen=True):
    floor: Quality
    labels: tuple[Text, ...] = ()
    """Besides the category's own name."""


class WorktreesConfig(Section, frozen=True):
    setup: str = ""
    setup_timeout: Seconds = 1800.0
    copy: tuple[Text, ...] = ()
    ports: Annotated[int, Meta(ge=0, le=100)] = 10


class StackConfig(Section, frozen=True):
    files: tuple[Text, ...] | None = None
    profiles: tuple[Text, ...] = ()
    per_assignment: bool = False
    preview: str = ""
    env: tuple[Text, ...] = ()
    share: tuple[Text, ...] = ()
    trusted: tuple[Text, ...] = ()
    build_timeout: Seconds = 1800.0
    health_timeout: Seconds = 120.0


class CleanupConfig(Section, frozen=True):
    automatic: bool = True
    keep_days: Annotated[float, Meta(ge=0, le=3650)] = 3.0
    max_logs_mb: Megabytes = 1000
    min_free_mb: Megabytes = 200


class GraphConfig(Section, frozen=True):
    enabled: bool = True
    timeout: Seconds = 1800.0


class NotificationsConfig(Section, frozen=True):
    desktop: bool = True
    apprise_env: tuple[Text, ...] = ()
    """Apprise URLs are secrets, so only their variables are named."""


class SandboxConfig(Section, frozen=True):
    network: tuple[Text, ...] = ()
    read: tuple[Text, ...] = ()
    write: tuple[Text, ...] = ()


class ChannelConfig(Section, frozen=True):
    """A webhook for outbound messages. Its URL is a secret, so only the variable is named."""

    url_env: Text
    field: Text = "text"


class UpstreamConfig(Section, frozen=True):
    """The branch that teammates share. What is left out follows from the repository."""

    remote: str | None = None
    branch: str = ""
    sync_every: Annotated[float, Meta(ge=60, le=365 * 86400)] | None = None
    repo: str = ""
    api_url: str = ""
    token_env: Text = "GITHUB_TOKEN"


class ReleaseConfig(Section, frozen=True):
    evidence: dict[str, EvidenceKind | tuple[EvidenceKind, ...]] = {}
    """By label: what an issue needs after its merge, to be verified."""


class StatusNames(Section, frozen=True):
    """Labels on GitHub, and workflow states in Linear. What is left out, the tracker chooses."""

    backlog: str = ""
    todo: str = ""
    in_progress: str = ""
    in_review: str = ""
    done: str = ""
    canceled: str = ""


class TrackerConfig(Section, frozen=True):
    kind: str = "local"
    repo: str = ""
    team: str = ""
    project: str = ""
    labels: tuple[Text, ...] = ()
    """An issue is read if it has any of them."""
    api_url: str = ""
    token_env: str = ""
    live: bool = False
    poll_every: Annotated[float, Meta(ge=1, le=86400)] = 30.0
    done_when: Literal["upstream", "verified"] = "upstream"
    trust: tuple[Text, ...] = ()
    """Authors who count as members of the team."""
    auto_assign: tuple[Text, ...] = ()
    drift: Literal["all", "assigned"] = "all"
    statuses: StatusNames = StatusNames()


class ContextConfig(Section, frozen=True):
    """What is left out is under `.acc/`, if it is there. The vault is then in the data folder."""

    contract: str = ""
    brief: str = ""
    skills: tuple[Text, ...] = ()
    vault: str = ""
    folders: tuple[Text, ...] = ()
    notes: str = ""
    write_notes: bool = True


class RulesConfig(Section, frozen=True):
    refill: bool = True
    stall: bool = True
    retry: bool = True
    limits: bool = True
    handoff: bool = True
    idle: bool = True
    sync: bool = True
    scope: bool = True
    model: bool = True


class PoliciesConfig(Section, frozen=True):
    max_rounds: Annotated[int, Meta(ge=0, le=100)] = 3
    decision_ttl: Seconds = 86400.0
    exit_grace: Seconds = 5.0
    stall_after: Seconds = 900.0
    idle_after: Seconds = 120.0
    retry_delay: Seconds = 5.0
    auto_merge: bool | tuple[Text, ...] = False
    require_proving_test: bool | tuple[Text, ...] = False
    peer_review: bool = True
    keep_awake: bool = True
    rules: RulesConfig = RulesConfig()


class Config(Section, frozen=True):
    project: ProjectConfig = ProjectConfig()
    checks: ChecksConfig = field(default_factory=ChecksConfig)
    agents: dict[str, AgentConfig] = {}
    providers: dict[str, ProviderConfig] = {}
    budgets: BudgetsConfig = BudgetsConfig()
    quality: dict[str, QualityCategory] = {}
    sandbox: SandboxConfig = SandboxConfig()
    worktrees: WorktreesConfig = WorktreesConfig()
    stack: StackConfig = StackConfig()
    cleanup: CleanupConfig = CleanupConfig()
    graph: GraphConfig = GraphConfig()
    notifications: NotificationsConfig = NotificationsConfig()
    outbound: dict[str, ChannelConfig] = {}
    upstream: UpstreamConfig = UpstreamConfig()
    release: ReleaseConfig = field(default_factory=ReleaseConfig)
    tracker: TrackerConfig = TrackerConfig()
    context: ContextConfig = ContextConfig()
    policies: PoliciesConfig = PoliciesConfig()

    def bills(self, agent: str) -> bool:
        found = self.agents.get(agent)
        provider = found and self.providers.get(found.provider)
        return bool(provider and provider.bills)
