"""Keeps secrets, and the paths of the owner's machine, out of a receipt."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec

from acc.core.config import CheckSpec
from acc.layout import Checkout, DataFolder
from acc.receipts.statement import Definition, spec_digest
from acc.redaction import Redactor
from acc.runtimes.protocol import HOME, WORKSPACE

WITHHELD = "<withheld>"
# Settings refuse a value that looks like a secret, but not a plain word under such a name.
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|DSN", re.IGNORECASE)
# Not inside a longer name, though a short option may come just before, as in -I/opt/tools.
_START, _END = r"(?:(?<![\w.~>-])|(?<=\s-\w))", r"(?![\w-]|\.\w)"


class Scrubber:
    def __init__(
        self, checkout: Checkout, data: DataFolder, specs: Collection[CheckSpec], redactor: Redactor
    ) -> None:
        places = {
            str(Path.home()): "~",
            str(Path.home().resolve()): "~",
            **{
                f.rstrip("/"): "<toolchain>"
                for spec in specs
                for f in spec.toolchain
                if f[0] == "/"
            },
            str(checkout.common_dir): "<git>",
            str(checkout.root): "<repository>",
            str(data.path): "<data>",
        }
        here = data.worktrees(checkout)
        # The data folder may have been elsewhere when an agent named its worktree.
        elsewhere = rf"(?:/[\w.@+-]+){{1,30}}/worktrees/{re.escape(here.name)}"
        rules = [(rf"{each}/[\w.-]+", "<worktree>") for each in (re.escape(str(here)), elsewhere)]
        rules += [
            (re.escape(path), places[path])
            for path in sorted(places, key=len, reverse=True)
            if path not in ("", "/", HOME, WORKSPACE)  # those mean the same in every check
        ]
        rules.append((rf"(?!{HOME}{_END})/(?:home|Users)/[\w.-]+", "~"))
        self._rules = [(re.compile(_START + path + _END), name) for path, name in rules]
        self._redactor = redactor
        secrets = {(k, v) for s in specs for k, v in s.env.items() if v and _SECRET_NAME.search(k)}
        for name, value in sorted(secrets, reverse=True):
            pattern = rf"(?<={re.escape(name)}=)(['\"]?){re.escape(value)}\1"
            self._rules.append((re.compile(pattern), WITHHELD))
        # A plain word may also be one of ours, such as a status, so it goes only from prose.
        plain = {value for _, value in secrets if re.fullmatch("[a-z_]+", value)}
        redactor.learn(value for _, value in secrets if value not in plain)
        self._in_prose = Redactor(plain)

    def clean(self, value: Any) -> Any:
        """Of a value as JSON would give it."""
        if isinstance(value, dict):
            return {self.clean(key): self.clean(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.clean(each) for each in value]
        if not isinstance(value, str):
            return value
        for pattern, name in self._rules:
            value = pattern.sub(name, value)
        return self._redactor.text(self._in_prose.text(value) if " " in value else value)

    def definition(self, spec: CheckSpec) -> Definition:
        whole = msgspec.json.decode(msgspec.json.encode(spec))
        env = {k: WITHHELD if _SECRET_NAME.search(k) else v for k, v in spec.env.items()}
        shown = self.clean(whole | {"env": env})
        withheld = [key for key in whole if whole[key] != shown[key]]
        return Definition(shown, withheld, spec_digest(shown) if withheld else "")
