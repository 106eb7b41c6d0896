"""Linear's schema, and how it prices, filters and pages. What is not known here is an error."""

import math
import operator
from datetime import datetime
from functools import cache
from itertools import islice

import graphql

from tests.support.trackers.fake import SCHEMAS


class LinearError(Exception):
    """One that Linear would send. Any other is a fault in the request or in the fake."""

    def __init__(self, message, type="invalid input", code="INPUT_ERROR", status=400):
        super().__init__(message)
        more = {"type": type, "code": code, "statusCode": status, "userError": True}
        self.body = {"errors": [{"message": message, "extensions": more}], "data": None}


def invalid_argument():
    return LinearError("Argument Validation Error", code="INVALID_INPUT")


@cache
def schema():
    text = (SCHEMAS / "linear.graphql").read_text()
    return graphql.build_schema(text, assume_valid=True, no_location=True)


@cache
def checked(query):
    """The document, and what is wrong with it."""
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document)


def execute(document, root, variables):
    def resolve(source, info, **arguments):
        value = source[info.field_name]
        return value(**arguments) if arguments or callable(value) else value

    return graphql.execute_sync(
        schema(), document, root, variable_values=variables, field_resolver=resolve
    )


def complexity(document, variables):
    """By Linear's formula. It does not say whether `pageInfo` is multiplied, so here it is."""

    def tenths(field):
        if not field.selection_set:
            return 1
        inside = field.selection_set.selections
        points = sum(map(tenths, inside))
        if not any(each.name.value == "nodes" for each in inside):
            return 10 + points
        given = {each.name.value: each.value for each in field.arguments or ()}
        first = "first" in given and graphql.value_from_ast_untyped(given["first"], variables)
        return points * (first if isinstance(first, int) and first else 50)

    [operation] = document.definitions
    return math.ceil(sum(map(tenths, operation.selection_set.selections)) / 10)


COMPARATORS = {
    "eq": operator.eq,
    "in": lambda value, values: value in values,
    "nin": lambda value, values: value not in values,
    "eqIgnoreCase": lambda value, other: value.lower() == other.lower(),
    "gte": lambda value, time: datetime.fromisoformat(value) >= datetime.fromisoformat(time),
    "null": lambda value, null: (value is None) == null,
}
FILTERED = {"id", "name", "type", "isGroup", "updatedAt", "team", "project", "state", "labels"}


def matcher(filter):
    tests = [_test(name, wanted) for name, wanted in (filter or {}).items()]
    return lambda value: all(test(value) for test in tests)


def _test(name, wanted):
    if name in COMPARATORS:
        return lambda value: COMPARATORS[name](value, wanted)
    if name == "or":
        options = [matcher(each) for each in wanted]
        return lambda value: any(option(value) for option in options)
    if name == "some":
        inner = matcher(wanted)
        return lambda connection: any(map(inner, connection.rows))
    if name in FILTERED:
        inner = matcher(wanted)
        return lambda row: row is not None and inner(row[name])
    raise NotImplementedError(f"The fake has no filter {name}")


class Connection:
    """Serves its rows newest first. A cursor is the id of a row."""

    def __init__(self, rows=(), visible=lambda row: True):
        self.rows, self.visible = list(rows), visible

    def __call__(
        self, first=50, after=None, filter=None, includeArchived=False, orderBy="createdAt"
    ):
        if not 0 < first <= 250:
            raise invalid_argument()
        rows = self.rows if orderBy == "createdAt" else sorted(self.rows, key=lambda r: r[orderBy])
        rest, matches = reversed(rows), matcher(filter)
        if after and not any(row["id"] == after for row in rest):
            raise invalid_argument()
        shown = (row for row in rest if includeArchived or not row.get("archivedAt"))
        nodes = list(
            islice((row for row in shown if self.visible(row) and matches(row)), first + 1)
        )
        more, nodes = len(nodes) > first, nodes[:first]
        last = nodes[-1]["id"] if nodes else None
        return {"nodes": nodes, "pageInfo": {"hasNextPage": more, "endCursor": last}}
