"""Which of a package's scripts make up its check."""

import re
from posixpath import normpath

from acc.onboarding.project import Project

INSTALL_HOOKS = (
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "preprepare",
    "prepare",
    "postprepare",
)

_PLACEHOLDER = re.compile(r"\s*(echo\b[^&;|]*(&&|;)?\s*)?(exit \d|true)?\s*")
_CALL = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?: -[\w-]+)* ([\w:.-]+)")
# A check has neither a network nor a git folder.
_CANNOT_RUN = re.compile(
    r"\b(npm\S*|pnpm|yarn) audit\b|\baud\b(?!-)|tstyche .*--target|\bgit [a-z]"
)
_NOT_A_BUILD = re.compile(r"husky|lefthook|git-hooks|pre-commit|only-allow|in-publish|\bgit ")


class Scripts:
    def __init__(self, project: Project, manager: str, manifest: str = "package.json") -> None:
        self._project = project
        self._manager = manager
        self._package = project.json(manifest)
        self._scripts = {name: str(text) for name, text in self._package.table("scripts").items()}

    def has_test(self) -> bool:
        return not _PLACEHOLDER.fullmatch(self._scripts.get("test", ""))

    def builds(self) -> list[str]:
        """What an install would have built from the source, and an entry point yet to be built."""
        names: list[str] = [
            name
            for name in ("install", "postinstall", "prepare")
            if name in self._scripts and not _NOT_A_BUILD.search(self._scripts[name])
        ]
        already = {called for name in [*names, "test"] for called in self._reach(name)}
        if "build" in self._scripts and "build" not in already and self._entry_is_built():
            names.append("build")
        return [f"{self._manager} run {name}" for name in names]

    def tests(self) -> tuple[list[str], list[str]]:
        """The steps, and a line for each that had to be left out."""
        whole = [f"{self._manager} test"]
        steps = [f"npm run {name}" for name in ["pretest"] if name in self._scripts]
        own = [step.strip() for step in self._scripts["test"].split("&&")]
        if not any(map(self._cannot_run, own)):
            own = ["npm test --ignore-scripts"]
        elif re.search(r"""["'$(;|]|\bcd """, self._scripts["test"]):
            return whole, [_caveat("npm test", "may need")]  # more shell than can be split safely
        steps += own + [f"npm run {name}" for name in ["posttest"] if name in self._scripts]
        dropped = [
            step for step in steps if "--ignore-scripts" not in step and self._cannot_run(step)
        ]
        if not dropped:
            return whole, []
        if all(step in dropped for step in own):
            return whole, [_caveat("npm test", "may need")]
        kept = [self._standalone(step) for step in steps if step not in dropped]
        return kept, [_caveat(step, "is left out of the check, as it needs") for step in dropped]

    def _standalone(self, step: str) -> str:
        """Outside a script, the package's tools are not on PATH."""
        if _CALL.match(step):
            return step
        return f"npx -c '{step}'" if self._manager == "npm" else f"{self._manager} exec {step}"

    def _cannot_run(self, step: str) -> bool:
        reached = [name for called in _CALL.findall(step) for name in self._reach(called)]
        return any(map(_CANNOT_RUN.search, [step, *(self._scripts[name] for name in reached)]))

    def _reach(self, name: str) -> set[str]:
        """Every script that running this one runs."""
        reached: set[str] = set()
        pending = [name]
        while pending:
            called = pending.pop()
            for script in {
                f"pre{called}",
                called,
                f"post{called}",
            } & self._scripts.keys() - reached:
                reached.add(script)
                pending += _CALL.findall(self._scripts[script])
        return reached

    def _entry_is_built(self) -> bool:
        entries = f"{self._package.get('main', '')} {self._package.at('exports')}"
        folders = {
            normpath(path).partition("/")[0] for path in re.findall(r"[\w.-]+/[\w.]+", entries)
        }
        return any(not self._project.find(rf"{re.escape(folder)}(/.+)?") for folder in folders)


def _caveat(step: str, verb: str) -> str:
    return f"`{step}` {verb} a network or a git folder, and checks have neither. Run it in your CI."
