"""Prints the API's schema, from which the dashboard's types are generated."""

import json
from unittest.mock import Mock

import msgspec

from acc.core.transcript import Entry
from acc.server import app
from acc.services.activity import Activity

schema = app.api(Mock()).openapi_schema.to_schema()
types = schema["components"]["schemas"]

# A reply holds every field, those with defaults too.
requests = json.dumps([o.get("requestBody") for p in schema["paths"].values() for o in p.values()])
for name, each in types.items():
    if f'/{name}"' not in requests:
        each["required"] = list(each["properties"])

# OpenAPI has no place for what sockets send.
messages = {"Entry": Entry, "Activities": dict[str, Activity]}
template = "#/components/schemas/Live{name}"
roots, parts = msgspec.json.schema_components(messages.values(), ref_template=template)
types |= {f"Live{name}": each for name, each in parts.items()}
types |= dict(zip(messages, roots, strict=True))

# Litestar takes the `...` of a tuple that has a limit for a second type of item: any at all.
print(msgspec.json.encode(schema).decode().replace(",{}]", "]"))
