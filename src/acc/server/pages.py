"""The dashboard's own files. They hold no data, so they need no token."""

from pathlib import Path
from typing import Any

from litestar import get
from litestar.response import File

from acc.errors import Refusal

FOLDER = Path(__file__).with_name("dashboard")
INDEX = FOLDER / "index.html"
# A second line of defence: text that became markup could still run and load nothing.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def require_built() -> None:
    if not INDEX.exists():
        raise Refusal("not_found", "This copy has no dashboard.", "Run `make dashboard` in it.")


def build() -> str:
    return str(INDEX.stat().st_mtime_ns) if INDEX.exists() else ""


def routes() -> list[Any]:
    @get(["/", "/{path:path}"])
    async def page(path: str = "/") -> File:
        """Any path that is no asset is one of the dashboard's own."""
        require_built()
        assets = {f"/assets/{each.name}": each for each in FOLDER.glob("assets/*")}
        if path.startswith("/assets/") and path not in assets:
            raise Refusal("not_found", "There is no such file.", "Reload the page.")
        file = assets.get(path, INDEX)
        cache = "no-store" if file == INDEX else "max-age=31536000, immutable"
        return File(
            file,
            filename=file.name,
            content_disposition_type="inline",
            headers=HEADERS | {"Cache-Control": cache},
        )

    return [page]
