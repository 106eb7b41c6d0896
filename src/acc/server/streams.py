"""Replies that are sent as they are read."""

from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

import msgspec
from litestar.response import Stream

_encoder = msgspec.json.Encoder()


def json_lines(batches: AsyncIterator[Sequence[object]]) -> Stream:
    chunks = (_encoder.encode_lines(batch) async for batch in batches)
    return Stream(chunks, media_type="application/x-ndjson")


def file_contents(path: Path) -> Stream:
    """The file may be growing, or not there yet."""

    def chunks() -> Iterator[bytes]:
        if path.exists():
            with path.open("rb") as file:
                yield from iter(lambda: file.read(1 << 16), b"")

    return Stream(chunks(), media_type="text/plain", headers={"X-Content-Type-Options": "nosniff"})
