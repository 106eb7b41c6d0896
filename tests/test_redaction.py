import base64
import json
import random
import string
import time
import tracemalloc
from urllib.parse import quote

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from acc.redaction import CUT, MARK, MAX_LINE, Redactor
from acc.redaction.values import secrets_in


def noise(size, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(size).choices(alphabet, k=size))


HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + string.digits
LITERAL = 'open "sesame"/\\é<😀>+1'
REDACTOR = Redactor([LITERAL])

# Joined here, so that no scanner finds a token in the repository.
TOKENS = [
    "acc_" + noise(64, HEX),
    "sk-ant-" + "api03-" + noise(93) + "AA",
    "sk-ant-" + "oat01-" + "a" * 40,
    "sk-" + noise(48),
    "sk-proj-" + noise(12) + "_" + noise(13) + "-" + noise(14),
    "sk-or-" + "v1-" + noise(64, HEX),
    "ghp_" + noise(36),
    "ghs_" + noise(36),
    "github_pat_" + noise(22) + "_" + noise(59),
    "glpat-" + noise(20),
    "AKIA" + noise(16, UPPER),
    "ASIA" + noise(16, UPPER),
    "AIza" + noise(35),
    "GOCSPX-" + noise(28),
    "ya29." + noise(80),
    "xoxb-" + "1234567890-1234567890-" + noise(24),
    "hooks.slack" + ".com/services/" + f"T{noise(9, UPPER)}/B{noise(9, UPPER)}/{noise(24)}",
    "sk_live_" + noise(24),
    "whsec_" + noise(32),
    "npm_" + noise(36),
    "pypi-" + "AgEIcHlwaS5vcmc" + noise(60),
    "lin_api_" + noise(40),
    "hf_" + noise(34),
    "gsk_" + noise(52),
    "xai-" + noise(80),
    "SG." + noise(22) + "." + noise(43),
    "dckr_pat_" + noise(27),
    "dop_v1_" + noise(64, HEX),
    "AGE-SECRET-" + "KEY-1" + noise(58, UPPER),
    "eyJ" + noise(30) + ".eyJ" + noise(60) + "." + noise(43),
    LITERAL,
]

IN_CONTEXT = [
    ("Authorization: Bearer {}", noise(30)),
    ("curl -H 'authorization: token {}' localhost", noise(40, HEX)),
    ("Proxy-Authorization: Basic {}", base64.b64encode(b"user:pass").decode()),
    ('headers["Authorization"] = "Bearer {}"', "opensesame1"),
    ("Authorization: {}", noise(32)),
    ("sent Bearer {} to it", noise(32)),
    ("postgres://app:{}@db:5432/app", "hunter2"),
    ("redis://:{}@cache", "p@ssw0rd"),
    ("export DEPLOY_TOKEN={}", noise(24)),
    ("AWS_SECRET_ACCESS_KEY={}", noise(20) + "/" + noise(19)),
    ("LOCAL_MODEL_KEY={} make", noise(32, HEX)),
    ("DB_PASSWORD={}", "Summer2024!"),
    ("MY_SECRET={}", "super-secret-value-12345"),
    ('the body was {{"password": "{}"}}', "hunter2hunter2"),
    ("api_key = '{}'", noise(32)),
    ("  client_secret:\t{}", noise(28)),
    ("//registry.example/:_authToken={}", "6f1c2a9e-77b0-4d3e-9a41-0c5d8e2b7f63"),
    ("x-api-key: {}", noise(32)),
    ("login --api-key {} --yes", noise(32)),
]

ORDINARY = [
    "commit " + noise(40, HEX),
    "sha256:" + noise(64, HEX),
    "session 6f1c2a9e-77b0-4d3e-9a41-0c5d8e2b7f63",
    "toolu_01" + noise(22),
    '{"input_tokens":100,"max_tokens":128000000,"apiKeySource":"ANTHROPIC_API_KEY"}',
    '{"progressToken":"' + noise(24) + '","nextPageToken":"' + noise(25) + '"}',
    'key_env = "LOCAL_MODEL_KEY"',
    'token_env = "GITHUB_TOKEN"',
    'api_key = "S3_ACCESS_KEY_FOR_2025"',
    "SECRET_KEY=dummy pytest",
    "SECRET_KEY=test-secret-key-1234567890 pytest",
    "API_TOKEN=$DEPLOY_TOKEN_2 make",
    "GH_TOKEN=$(gh auth token)",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "token = get_token()",
    "token = base64.b64encode(raw)",
    "self.token = self.oauth2_access_token",
    "const token = req.headers.authorization;",
    "token=tokens[i+1].x.y.z",
    "password: Optional[str] = None",
    "token: Base64UrlString;",
    "if token == expected_sha256_digest:",
    "PRIVATE_KEY=/home/me/.ssh/id_ed25519",
    "PUBLIC_KEY=" + noise(44),
    "PWD=/home/project1",
    'number_token = "[a-zA-Z0-9]+[0-9]{1,3}"',
    '"token": "punctuation.definition"',
    "claude/ACC-1-task-sk-learn-pipeline-for-2025-q3-v2-reports",
    "claude/ACC-2-task-ant-colony-optimisation-for-routing",
    "risk-assessment-Framework-2025-Q3-v2",
    "npm_config_registry npm_package_devDependencies_typescript hf_hub_download",
    "acc_" + noise(12, HEX),
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer YOUR_TOKEN_HERE",
    "Bearer authentication/authorization is used",
    "http://localhost:3000/users/@me and http://localhost:3000?to=a@b.example",
    "postgres://postgres:postgres@localhost/test",
    "https://user:${PASSWORD}@host ssh://git@host:22/repo",
    'if line == "-----BEGIN ' + 'PRIVATE KEY-----":',
    "-----BEGIN CERTIFICATE-----\n" + noise(64) + "\n-----END CERTIFICATE-----",
]


def private_key(kind="RSA PRIVATE KEY", size=1190):
    text = base64.b64encode(random.Random(size).randbytes(size)).decode()
    body = [text[at : at + 64] for at in range(0, len(text), 64)]
    return [f"-----BEGIN {kind}-----", *body, f"-----END {kind}-----"], body


def streamed(*chunks, redactor=REDACTOR):
    stream = redactor.stream()
    return b"".join([*map(stream.feed, chunks), stream.finish()])


def pieces(data, size=1 << 16):
    return [data[at : at + size] for at in range(0, len(data), size)]


def line(value, **options):
    return json.dumps(value, **options).encode() + b"\n"


def assert_becomes(text, expected):
    """At every door, and inside JSON."""
    assert REDACTOR.text(text) == expected
    assert REDACTOR.text(expected) == expected
    assert streamed(text.encode()) == expected.encode() + b"\n"
    for document in (line({"a": text}), line({"a": text}, ensure_ascii=False)):
        for spelling in (document, document.replace(b"/", b"\\/")):
            assert json.loads(REDACTOR.json(spelling)) == {"a": expected}
            assert json.loads(streamed(spelling)) == {"a": expected}


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:7])
@pytest.mark.parametrize("around", ["{}", "a ({}).", "a\n{}\nb", "\x1b[32m{}\x1b[0m", "é{}é"])
def test_tokens_are_hidden(token, around):
    assert_becomes(around.format(token), around.format(MARK))


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT, ids=[pair[0] for pair in IN_CONTEXT])
def test_values_are_hidden_by_their_context(around, secret):
    assert_becomes(around.format(secret), around.format(MARK))


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_untouched(text):
    assert_becomes(text, text)
    document = line({"text": text})
    assert REDACTOR.json(document) is document


def test_json_values_are_judged_by_their_field():
    def document(password, bearer):
        return {"password": password, "token": 1234567890123, "h": {"Authorization": bearer}}

    given = line(document("hunter2hunter2", "Bearer " + noise(20)))
    assert json.loads(REDACTOR.json(given)) == document(MARK, f"Bearer {MARK}")


def test_a_literal_is_found_however_it_is_escaped():
    twice = json.dumps(json.dumps(LITERAL))
    assert json.loads(json.loads(REDACTOR.text(twice))) == MARK
    assert REDACTOR.text(f"?q={quote(LITERAL, safe='')}&a") == f"?q={MARK}&a"


def test_a_literal_of_several_lines():
    redactor = Redactor(["first half\nand\nsecond half\n"])
    assert redactor.text("<first half\nand\nsecond half>") == f"<{MARK}>"
    assert streamed(b"1 first half\n", b"2 second half\n", redactor=redactor) == (
        f"1 {MARK}\n2 {MARK}\n".encode()
    )


def test_literals_that_overlap_or_are_too_short():
    redactor = Redactor(["abcdefgh", "abcdefgh-more", "short", "", "redacted"])
    assert redactor.text("abcdefgh-more, short") == f"{MARK}, short"


def test_a_secret_file_may_be_large():
    lines = [noise(size) + "+/" for size in range(60, 460)]
    assert Redactor(["\n".join(lines)]).text(f"a {lines[200]} b") == f"a {MARK} b"


def test_lone_surrogates_survive():
    assert REDACTOR.text("\ud800 " + TOKENS[0]) == f"\ud800 {MARK}"
    assert json.loads(streamed(line(["\ud800 " + TOKENS[0]]))) == [f"\ud800 {MARK}"]


LAYOUTS = {
    "plain": lambda lines: "\n".join(lines),
    "crlf": lambda lines: "\r\n".join(lines),
    "spaces": lambda lines: " ".join(lines),
    "numbered": lambda lines: "\n".join(f"{n:6}\t{text}" for n, text in enumerate(lines)),
    "arrows": lambda lines: "\n".join(f"{n:6}→{text}" for n, text in enumerate(lines)),
    "diff": lambda lines: "\n".join(f"+{text}" for text in lines),
    "log": lambda lines: "\n".join(f"12:00:01 INFO app: {text}" for text in lines),
    "source": lambda lines: "\n".join(f'    "{text}\\n" +' for text in lines),
    "string": lambda lines: json.dumps({"key": "\n".join(lines)}),
    "array": lambda lines: json.dumps({"lines": lines}),
    "deltas": lambda lines: "\n".join(
        json.dumps({"method": "item/outputDelta", "id": "toolu_" + noise(44), "delta": f"{text}\n"})
        for text in lines
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", ["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
@pytest.mark.parametrize("size", [48, 1190, 1205])
def test_private_keys_are_hidden_and_nothing_else(layout, kind, size):
    lines, body = private_key(kind, size)
    text = LAYOUTS[layout](["before", *lines, noise(64)])
    for redacted in (
        REDACTOR.text(text),
        streamed(*pieces(text.encode(), 7)).decode(),
        json.loads(streamed(line({"content": text})))["content"],
    ):
        assert not [part for part in body if part in redacted]
        assert "before" in redacted
        assert noise(64) in redacted
        assert redacted.count("toolu_" + noise(44)) == text.count("toolu_")
        assert redacted.count("item/outputDelta") == text.count("item/outputDelta")
        assert REDACTOR.text(redacted) == redacted


def test_an_encrypted_key_with_headers():
    (begin, *rest), body = private_key()
    text = "\n".join([begin, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A", "", *rest])
    redacted = streamed(text.encode()).decode()
    assert not [part for part in body if part in redacted]


@pytest.mark.parametrize("dress", [lambda text: f"{text}\n".encode(), lambda text: line([text])])
def test_a_key_that_never_ends_does_not_swallow_the_rest(dress):
    lines, body = private_key()
    rest = [f"commit {noise(40, HEX)} is {n}" for n in range(30)] + [noise(64)]
    redacted = streamed(*map(dress, lines[:3] + rest))
    assert body[0].encode() not in redacted
    assert redacted.endswith(b"".join(map(dress, rest)))


def test_only_whole_valid_lines_come_out():
    stream = REDACTOR.stream()
    assert stream.feed(b"caf\xc3") == b""
    assert stream.feed(b"\xa9\n\n\xff\nla") == "café\n\n\ufffd\n".encode()
    assert stream.finish() == b"la\n"
    assert stream.finish() == b""


def test_a_line_at_the_limit_is_whole():
    assert streamed(b"x" * MAX_LINE) == b"x" * MAX_LINE + b"\n"
    assert CUT.encode() in streamed(b"x" * (MAX_LINE + 1))


def cut(data):
    redacted = streamed(*pieces(data, 50_001))
    assert redacted == streamed(data)
    assert len(redacted) <= MAX_LINE
    assert CUT in redacted.decode()
    return redacted


@pytest.mark.parametrize("unit", ["x", "é", "😀", "\\", '"', "a\n", "\0"])
@pytest.mark.parametrize("shift", [0, 1, 6])
@pytest.mark.parametrize("ascii", [True, False])
def test_a_giant_string_is_shortened_and_its_neighbours_kept(unit, shift, ascii):
    giant = "-" * shift + unit * (MAX_LINE + 1)
    given = {"id": 7, "result": giant, "usage": [1, {"a": None}], "type": "result"}
    got = json.loads(cut(line(given, ensure_ascii=ascii)))
    assert {**got, "result": giant} == given
    kept = got["result"].partition(f" {CUT}")[0]
    assert giant.startswith(kept)
    assert len(kept) > 1000


@pytest.mark.parametrize(
    "giant",
    [
        ["y" * 60_000] * 40,
        [{"a": ["]}", 1]}] * 70_000,
        {str(n): [n] for n in range(70_000)},
    ],
    ids=["strings", "array", "object"],
)
def test_a_giant_container_loses_its_end(giant):
    got = json.loads(cut(line({"params": giant, "type": "result"})))
    assert got["type"] == "result"
    assert type(got["params"]) is type(giant)


@pytest.mark.parametrize(
    "data",
    [b"[ " * 400_000 + b"]" * 400_000, b"[" + b"1" * MAX_LINE + b"]"],
    ids=["deep", "number"],
)
def test_json_that_cannot_be_pruned_becomes_a_string(data):
    assert json.loads(cut(data)).startswith(data[:1000].decode())


@pytest.mark.parametrize("dress", [str.encode, lambda text: line({"text": text})])
@pytest.mark.parametrize(
    "secret",
    [TOKENS[0], LITERAL, "://me:" + noise(30) + "@", " ".join(private_key()[0][:2])],
    ids=["token", "literal", "url", "key"],
)
def test_a_cut_never_leaves_half_a_secret(dress, secret):
    for shown in range(10, len(secret), 5):
        redacted = streamed(dress("." * (65536 - shown) + secret + "." * MAX_LINE)).decode()
        assert redacted.partition(f" {CUT}")[0].endswith(MARK) or "://me:" + MARK in redacted


def test_a_key_that_begins_in_the_part_that_was_cut():
    lines, body = private_key()
    redacted = cut(("." * 2 * MAX_LINE + "\n".join(lines)).encode()).decode()
    assert not [part for part in body if part in redacted]


@pytest.mark.parametrize("opening", [b"", b'{"a":"', b"["])
def test_memory_does_not_grow_with_the_line(opening):
    stream = REDACTOR.stream()
    chunk = b"1" * 65536
    tracemalloc.start()
    stream.feed(opening)
    for _ in range(400):
        stream.feed(chunk)
    last = stream.finish()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert CUT.encode() in last
    assert peak < 5 * MAX_LINE


SECRETS = TOKENS + [around.format(secret) for around, secret in IN_CONTEXT]
fragments = st.sampled_from([*SECRETS, *ORDINARY, *private_key(size=60)[0], *'\n\n \\"{}='])
texts = st.lists(fragments | st.text(max_size=5), max_size=12).map("".join)
documents = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "token", "password"]), inner)
    ),
    max_leaves=6,
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [shape(inner) for inner in value]
    return str if isinstance(value, str) else value


@given(
    st.lists(texts.map(str.encode) | documents.map(line) | st.binary(), max_size=5),
    st.integers(1, 200),
)
def test_chunking_makes_no_difference(parts, size):
    data = b"".join(parts)
    whole = streamed(data)
    assert streamed(*pieces(data, size)) == whole
    assert whole.decode().count("\n") == data.count(b"\n") + (data[-1:] not in b"\n")


@given(documents, st.booleans())
def test_json_keeps_its_shape(document, ascii):
    data = line(document, ensure_ascii=ascii)
    assert shape(json.loads(REDACTOR.json(data))) == shape(document)
    assert shape(json.loads(streamed(data))) == shape(document)


@given(texts, st.sampled_from(TOKENS), texts)
def test_planted_secrets_never_survive(before, secret, after):
    assume(secret not in before + after)  # there it may be part of a longer word
    text = f"{before} {secret} {after}"
    assert secret not in REDACTOR.text(text)
    assert secret not in streamed(text.encode()).decode()
    assert secret not in json.loads(streamed(line([text])))[0]


@given(texts)
def test_redacting_twice_changes_nothing_more(text):
    once = REDACTOR.text(text)
    assert REDACTOR.text(once) == once


def chunk(text, kind="agent_message_chunk"):
    update = {"sessionUpdate": kind, "content": {"type": "text", "text": text}}
    return json.dumps({"method": "session/update", "params": {"update": update}}).encode() + b"\n"


def said(text, size):
    stream = REDACTOR.stream()
    fed = b"".join(stream.feed(chunk(text[at : at + size])) for at in range(0, len(text), size))
    lines = map(json.loads, (fed + stream.finish()).splitlines())
    return "".join(line["params"]["update"]["content"]["text"] for line in lines)


@pytest.mark.parametrize("size", [1, 4, 30])
def test_a_secret_that_is_streamed_in_chunks_is_hidden(size):
    for secret in (*TOKENS, LITERAL):
        assert said(f"One.\nUse {secret} now", size) == f"One.\nUse {MARK} now"
    body = noise(64)
    key = "-----BEGIN " + f"PRIVATE KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----\n"
    assert body[:8] not in said(key, size)


@given(st.text(' \\n\n"é😀'), st.integers(1, 9))
def test_joining_chunks_loses_no_text(text, size):
    assert said(text, size) == text


def test_a_chunk_waits_only_for_its_line_to_end_and_a_request_never_waits():
    stream = REDACTOR.stream()
    request = b'{"id":1,"params":{"rawInput":{"type":"a_chunk","text":"ls"}}}\n'
    thought = chunk("hm", "agent_thought_chunk")

    assert stream.feed(chunk("one\ntw")) == chunk("one\n")
    assert stream.feed(chunk("o") + thought) == chunk("two")
    assert stream.feed(request) == thought + request
    assert stream.feed(chunk("x" * 5000) * 2) == chunk("x" * 10_000)


ORDINARY_SETTINGS = """
PORT=3000
NODE_ENV=development
DEBUG=true
LOG_LEVEL=information # how much
APP_TITLE="My fine application"
API_URL=https://api.example.com/v2/items?limit=100
AUTH_URL=https://login.example.com/oauth2/authorize
DATABASE_URL=postgres://postgres:postgres@localhost:5432/app_development
DB_PASSWORD=password
DB_PASS=${OTHER_VARIABLE}
KEYBOARD_LAYOUT=us-international
AUTHOR=somebody-or-other
TLS_KEY=./certs/server.key
TOKEN_TTL=86400000
LLM=claude-sonnet-4-5-20250929
AWS_REGION=eu-central-1
GIT_SHA=3f786850e387550fdab836ed7e6dc881de23001b
STARTS=2024-01-01T10:00:00Z
"""


def test_a_long_key_in_a_file_of_settings_is_read_quickly():
    key, began = noise(20_000), time.process_time()
    assert secrets_in(key) == {key}
    assert time.process_time() - began < 1


def test_ordinary_settings_hold_no_secret():
    assert secrets_in(ORDINARY_SETTINGS) == set()
    assert secrets_in('{"env": "staging-west", "hosts": ["db.internal"], "port": 5432}') == set()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("PORT=1\nDB_PASSWORD=swordfish\n", "swordfish"),
        ("export API_KEY='correct horse battery' # ours\r\n", "correct horse battery"),
        ("SESSION_SECRET=plain-words-here # ours", "plain-words-here"),
        ('SIGNING_KEY="first line here\nsecond line here"', "first line here\nsecond line here"),
        ('TOKEN="with \\"quotes\\" inside"', 'with "quotes" inside'),
        ("# OLD_TOKEN=retired-but-valid", "retired-but-valid"),
        ("ANYTHING=q8Zr2LmX0vTb", "q8Zr2LmX0vTb"),
        ("DATABASE_URL=postgres://app:open%20sesame@db/app", "open sesame"),
        ("FEED_URL=https://example.com/feed?page=1&access_token=plain-words", "plain-words"),
        ("DB=Server=db;User Id=sa;Password=open-sesame;", "open-sesame"),
        ("ALERTS_WEBHOOK_URL=https://example.com/api/q8Zr2LmX0vTb", "q8Zr2LmX0vTb"),
        ("""ACCOUNT='{"client_secret": "plain-words"}'""", "plain-words"),
        ('{"services": [{"clientSecret": "plain words", "port": 1}]}', "plain words"),
        ('[db]\npasswords = ["plain words"]', "plain words"),
        ("db:\n  password: plain words # ours\n", "plain words"),
        ("db:\n  password: >-\n    plain words\n", "plain words"),
        ("<server><password>plain words</password></server>", "plain words"),
        ("define( 'DB_PASSWORD', 'plain words' );", "plain words"),
        ("machine example.com login me password plain-words", "plain-words"),
        ("//registry.example.com/:_authToken=plain-words", "plain-words"),
        ("9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d\n", "9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d"),
    ],
)
def test_secrets_are_found_in_files_of_settings(text, secret):
    assert secret in secrets_in(text)
