"""Check requests and replies against GitHub's OpenAPI file."""

import json
import re
from functools import cache, lru_cache
from urllib.parse import parse_qsl

from tests.support.trackers.fake import SCHEMAS

REPO = "/repos/{owner}/{repo}"
# Real, but not in the file: the cursor, and what any endpoint may answer.
UNLISTED_PARAMETERS = {"after"}
UNLISTED_STATUSES = {301, 304, 307, 401, 403, 404, 429}
HEADERS = {
    "Accept": r"application/vnd\.github\+json",
    "Authorization": r"Bearer \S+",
    "User-Agent": r".+",
    "X-GitHub-Api-Version": r"2022-11-28",
}


def request_faults(request, path, query):
    """`path` is the part below the repository."""
    if not (template := _template(request.method, path)):
        return [f"No such operation: {request.method} {path}"]
    operation = _operation(request.method, template)
    faults = [
        f"Bad header: {name}"
        for name, form in HEADERS.items()
        if not re.fullmatch(form, request.headers.get(name, ""))
    ]
    allowed = {each["name"]: each for each in operation["parameters"] if each["in"] == "query"}
    for name, value in parse_qsl(query, keep_blank_values=True):
        if name in allowed:
            schema = allowed[name]["schema"]
            is_number = schema["type"] == "integer" and value.isdecimal()
            faults += _faults(schema, int(value) if is_number else value)
        elif name not in UNLISTED_PARAMETERS:
            faults.append(f"No such parameter: {name}")
    if not (schema := _content(operation.get("requestBody", {}))):
        return faults + ([] if request.body is None else ["It takes no body"])
    if isinstance(request.body, dict):
        # The file allows any field, which would let a misspelt one through.
        fields = {name for each in schema.get("oneOf", [schema]) for name in each["properties"]}
        faults += [f"No such field: {name}" for name in request.body.keys() - fields]
    return faults + _faults(schema, request.body)


def reply_faults(method, path, reply):
    if not (template := _template(method, path)):
        return []
    status = str(reply.status)
    if status not in _operation(method, template)["responses"]:
        if reply.status not in UNLISTED_STATUSES:
            return [f"No such status: {status}"]
        return [] if reply.status == 304 else _faults(_named("basic-error"), reply.body)
    parts = [[item] for item in reply.body] if isinstance(reply.body, list) else []
    return [
        fault
        for part in parts or [reply.body]
        for fault in _part_faults(method, template, status, json.dumps(part))
    ]


def blank(name):
    """The least that a schema of the file accepts."""
    return _blank(_named(name))


@lru_cache(maxsize=5000)
def _part_faults(method, template, status, text):
    """Item by item, since polls show the same issues again and again."""
    schema = _content(_operation(method, template)["responses"][status])
    return _faults(schema, json.loads(text)) if schema else []


def _faults(schema, value):
    from openapi_schema_validator import OAS30Validator, oas30_format_checker  # slow to import

    errors = OAS30Validator(schema, format_checker=oas30_format_checker).iter_errors(value)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]


def _content(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def _blank(schema):
    if schema.get("nullable"):
        return None
    if schema["type"] == "object":
        return {name: _blank(schema["properties"][name]) for name in schema["required"]}
    text = "2020-01-01T00:00:00Z" if schema.get("format") == "date-time" else "https://github.test"
    return {"string": text, "integer": 0, "boolean": False}[schema["type"]]


@cache
def _file():
    whole = json.loads((SCHEMAS / "github.json").read_bytes())
    below = (f"{REPO}/issues", f"{REPO}/labels")
    ours = (path for path in whole["paths"] if path == REPO or path.startswith(below))
    paths = {path.removeprefix(REPO): whole["paths"][path] for path in ours}
    return {"paths": paths, "components": whole["components"]}


@cache
def _template(method, path):
    for template, operations in _file()["paths"].items():
        form = re.sub(r"{\w+}", r"\\d+", template.replace("{name}", "[^/]+"))
        if method.lower() in operations and re.fullmatch(form, path):
            return REPO + template
    return None


@cache
def _operation(method, template):
    return _inlined(_file()["paths"][template.removeprefix(REPO)][method.lower()])


def _named(name):
    return _referred(f"#/components/schemas/{name}")


@cache
def _referred(reference):
    _, _, kind, name = reference.split("/")
    return _inlined(_file()["components"][kind][name])


def _inlined(node):
    if isinstance(node, list):
        return [_inlined(each) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _referred(node["$ref"])
    node = {name: _inlined(each) for name, each in node.items() if name != "examples"}
    # GitHub means `nullable` to overrule `allOf` and `enum` too, which by the standard it does not.
    if node.get("nullable") and len(node.get("allOf", [])) == 1:
        node = node.pop("allOf")[0] | node
    if node.get("nullable") and "enum" in node:
        node["enum"] = [*node["enum"], None]
    return node
