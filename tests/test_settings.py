import tomllib

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from acc import settings, settings_edits
from acc.core.config import Config
from acc.errors import Refusal

# Joined here so that secret scanners leave this file alone.
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3

FULL = """\
[project]
key = "SHOP2"
integration_branch = "acc/next"

[checks]
runtime = "bubblewrap"
prepare = "pip install -r requirements.txt"
prepare_inputs = ["requirements.txt"]
timeout = 60

[checks.required]
test = "python3 -m unittest"
web = { command = "npm test", folder = "web", env = { TZ = "UTC" } }

[agents.claude]
role = "reviewer"
concurrency = 2
provider = "local"
env = ["http_proxy", "GOOGLE_APPLICATION_CREDENTIALS"]

[providers.local]
base_url = "http://127.0.0.1:8080"
key_env = "LOCAL_MODEL_KEY"
"""


def refusal(folder, content):
    (folder / "acc.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(Refusal) as caught:
        settings.load(folder)
    assert caught.value.code == "bad_config"
    assert caught.value.remedy
    line = str(caught.value)
    assert line.startswith("acc.toml")
    assert line.splitlines() == [line]
    return line


def test_no_file_means_defaults(tmp_path):
    assert settings.load(tmp_path) == Config()


@pytest.mark.parametrize(
    "content", [FULL.encode(), FULL.encode("utf-8-sig"), FULL.replace("\n", "\r\n").encode()]
)
def test_reads_every_section(tmp_path, content):
    (tmp_path / "acc.toml").write_bytes(content)
    config = settings.load(tmp_path)
    assert config.project.key == "SHOP2"
    assert [(spec.name, spec.folder, spec.timeout) for spec in config.checks.specs()] == [
        ("test", ".", 60),
        ("web", "web", 60),
    ]
    assert config.agents["claude"].concurrency == 2
    assert config.providers["local"].key_env == "LOCAL_MODEL_KEY"


@pytest.mark.parametrize(
    ("content", "where", "what"),
    [
        ("[project]\nkey = ACC\n", "line 2", "not valid TOML"),
        ("[project]\n[project]\n", "line 2", "not valid TOML"),
        (b"\xef\xbb\xbf\n\n# caf\xe9\n", "line 3", "Save it as UTF-8"),
        ("[projcet]", "projcet is not a known key", "Did you mean project?"),
        ("[agent.ann]", "agent is not", "Did you mean agents?"),
        ("[agents.ann]\nmodle = 'x'", "agents.ann.modle", "Did you mean model?"),
        ("[checks]\nprepare-inputs = []", "checks.prepare-inputs", "mean prepare_inputs?"),
        ("[checks.required.web]\ncomand = 'x'", "checks.required.web.comand", "mean command?"),
        ("[project]\nzzz = 1", "project.zzz", "key, integration_branch"),
        ("runtime = 'docker'", "runtime is not", "belongs under [checks]"),
        ('"a\\nb" = 1', '"a\\nb" is not', "use one of"),
        ("[checks.required.web]\nfolder = 'web'", "checks.required.web.command", "is missing"),
        ("[agents.ann]\nconcurrency = 9", "agents.ann.concurrency", "from 1 up to 8"),
        ("[agents.ann]\nconcurrency = '2'", "agents.ann.concurrency", "without quotes"),
        ("[agents.ann]\nunsandboxed = 'yes'", "agents.ann.unsandboxed", "true or false"),
        ("[agents]\nann = 'claude'", "agents.ann", "Make it a table"),
        ("[[agents]]", "agents cannot be", "Make it a table"),
        ("[checks]\ntimeout = nan", "checks.timeout cannot be nan", "above 0"),
        ("[checks]\nprepare_inputs = 'a.txt'", "checks.prepare_inputs", "a list"),
        ("[checks.env]\nDEBUG = 1", "checks.env.DEBUG", "text in quotes"),
        ("[checks.required]\ntest = ['a']", "checks.required.test", "or a table"),
        ("[checks.required]\ntest = ''", "checks.required.test", "cannot be empty"),
        ("[checks.required]\ntest = ' '", "checks.required.test", "always pass"),
        ('[checks.required]\ntest = "a\\u0000"', "checks.required.test", "NUL"),
        ("[checks]\nruntime = 'doker'", "checks.runtime", 'Did you mean "docker"?'),
        ("[checks]\nruntime = 'host'", "checks.runtime", "bubblewrap, docker"),
        ("[tracker]\nkind = 'Local'", "tracker.kind", 'Did you mean "local"?'),
        ("[tracker]\nrepo = 'a/b'", "tracker.kind", "github"),
        ("[tracker]\nkind = 'github'", "tracker.repo", "owner/name"),
        ("[tracker]\nkind = 'github'\nrepo = 'https://x/a/b'", "tracker.repo", "owner/name"),
        ("[tracker]\nkind = 'linear'\nrepo = 'a/b'", "tracker.repo", "Remove it"),
        ("[tracker]\nkind = 'linear'\napi_url = 'http://x.invalid'", "tracker.api_url", "https"),
        ("tracker.kind = 'linear'\nagents.a.env = ['LINEAR_API_KEY']", "agents.a.env", "own"),
        ("[agents.ann]\nharness = 'claude'", "agents.ann.harness", "claude-headless"),
        ("[agents.ann]\nrole = 'reveiwer'", "agents.ann.role", 'Did you mean "reviewer"?'),
        ("[agents.ann]\nprovider = 'x'", "agents.ann.provider", "add it under [providers]"),
        (FULL.replace('= "local"', '= "locl"'), "agents.claude.provider", 'mean "local"?'),
        ("[providers.own]", "providers.own", "neither base_url nor key_env"),
        ("[providers.subscription]\nkey_env = 'K'", "providers.subscription", "built-in"),
        ("[agents.'a b']", 'agents."a b"', "not a plain name"),
        ("[agents.-a]", 'agents."-a"', "not a plain name"),
        (f"[agents.{'a' * 41}]", "agents.", "up to 40"),
        ("[agents.ann]\n[agents.Ann]", "agents.Ann", "only in case"),
        ("[agents.integration]", "agents.integration", "integration branch's name"),
        ("[checks.required]\n'../x' = 'true'", 'checks.required."../x"', "not a plain name"),
        ("[project]\nintegration_branch = 'Main'", "project.integration_branch", "protected"),
        ("[checks]\nprepare_inputs = ['/etc/hosts']", "checks.prepare_inputs", "leaves the"),
        (FULL.replace('"web"', '"web/../.."'), "checks.required.web.folder", "leaves the"),
        ("[checks]\nprepare_inputs = ['web\\']", "checks.prepare_inputs", "not a valid glob"),
        ("[checks]\nprepare = 'npm\xa0ci'", "checks.prepare", "no-break space"),
        (FULL.replace("TZ", '"T=Z"'), "checks.required.web.env", "not the name"),
        (FULL.replace("folder = ", "known_failures = ['a'], folder = "), "web.known", "`reports`"),
        (FULL.replace("folder = ", "reports = ['../a'], folder = "), "web.reports", "inside"),
        (FULL.replace("folder = ", "reports = ['**/a'], folder = "), "web.reports", "each level"),
    ],
)
def test_a_mistake_is_one_line_that_says_where_and_what(tmp_path, content, where, what):
    line = refusal(tmp_path, content)
    assert where in line
    assert what in line


@pytest.mark.parametrize("key", ["", "acc", "1AB", "A-B", "ABCDEFGHIJK", "AB\\n", "ÄB"])
def test_bad_project_key(tmp_path, key):
    assert "project.key" in refusal(tmp_path, f'[project]\nkey = "{key}"')


@pytest.mark.parametrize(
    "branch", ["a b", "a..b", "-a", "a/", "a.lock", "a/.b", "a@{1}", "HEAD", "refs/heads/main"]
)
def test_bad_integration_branch(tmp_path, branch):
    assert "not a valid branch" in refusal(tmp_path, f"project.integration_branch = '{branch}'")


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://host", "http://", "http://host:port", "http://a b", "http://["]
)
def test_bad_provider_url(tmp_path, url):
    assert "providers.own.base_url" in refusal(tmp_path, f"providers.own.base_url = '{url}'")


@pytest.mark.parametrize(
    ("template", "secret", "where"),
    [
        ("providers.own.key_env = '{}'", TOKEN, "providers.own.key_env"),
        ("providers.own.key_env = '{}'", "own-key-1234", "providers.own.key_env"),
        ("providers.own.key_env = '{}'", "f3a9" * 8, "providers.own.key_env"),
        ("providers.own.base_url = 'http://{}@host'", "hunter2", "providers.own.base_url"),
        ("agents.ann.env = ['KEY={}']", "hunter2", "agents.ann.env"),
        ("agents.ann.role = '{}'", TOKEN, "agents.ann.role"),
        ("checks.required.test = 'deploy --with {}'", TOKEN, "checks.required.test"),
        ("agents.{}.modle = 'x'", TOKEN, "agents holds"),
        ("[{0}]\n[{0}]", TOKEN, "line 2"),
    ],
)
def test_a_secret_is_refused_and_not_repeated(tmp_path, template, secret, where):
    line = refusal(tmp_path, template.format(secret))
    assert where in line
    assert secret not in line


def test_oversized_and_overnested_files(tmp_path):
    assert "over 1 MB" in refusal(tmp_path, "#" * (settings.MAX_BYTES + 1))
    assert "not valid TOML" in refusal(tmp_path, "a = " + "[" * 5000 + "]" * 5000)


def test_a_folder_in_the_files_place(tmp_path):
    (tmp_path / "acc.toml").mkdir()
    with pytest.raises(Refusal, match="cannot be read"):
        settings.load(tmp_path)


def places(table):
    for name, value in table.items():
        yield table, name
        if isinstance(value, dict):
            yield from places(value)


values = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text() | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@given(st.data(), values)
def test_any_value_anywhere_is_read_or_refused_in_one_line(data, value):
    document = tomllib.loads(FULL)
    table, name = data.draw(st.sampled_from(list(places(document))))
    table[name] = value
    try:
        assert isinstance(settings.parse(tomlkit.dumps(document)), Config)
    except Refusal as error:
        assert len(str(error).splitlines()) == 1


KNOWN = """\
[checks.required.test]
command = "pytest"  # ours
reports = ["junit.xml"]
known_failures = [
    "a",  # needs the network
    "b",
]

# The team
[agents.ann]
"""
TABLE = '{command = "pytest", reports = ["junit.xml"], known_failures = ["a", "c"]}'


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("checks.required.test.known_failures", '["a", "b", "c"]'),
        ("checks.required.test.known_failures", '["c"]'),
        ("checks.required.test", TABLE),
        ("checks.required.other", TABLE.replace(', "c"', "")),
        ("checks.required", f"{{test = {TABLE}}}"),
        ("checks", f"{{required = {{test = {TABLE}}}}}"),
    ],
)
def test_no_proposal_can_add_a_known_failure(key, value):
    with pytest.raises(Refusal, match="Only the owner"):
        settings_edits.plan(KNOWN, key, value)


def test_a_proposal_may_drop_a_known_failure():
    assert settings_edits.plan(KNOWN, "checks.required.test.known_failures", '["b"]').new == '["b"]'


def test_recording_known_failures_keeps_comments():
    edited = settings_edits.with_known_failures(KNOWN, "test", ["c"], ["b"])
    assert edited == KNOWN.replace('"b"', '"c"')


@given(
    st.sampled_from([KNOWN, f"[checks.required]\ntest = {TABLE}\n"]),
    st.lists(
        st.text(st.characters(categories=["L", "P", "S"]), min_size=2), max_size=3, unique=True
    ),
)
def test_any_known_failures_can_be_recorded_in_any_kind_of_table(text, ids):
    [before] = settings.parse(text).checks.specs()
    emptied = settings_edits.with_known_failures(text, "test", [], list(before.known_failures))
    assert "known_failures" not in emptied
    filled = settings_edits.with_known_failures(emptied, "test", ids, [])
    assert settings.parse(filled).checks.specs()[0].known_failures == tuple(ids)
