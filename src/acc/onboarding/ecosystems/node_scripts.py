"""Which of a package's scripts make up its check."""

import re
from posixpath import normpath
from typing import NamedTuple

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
_DELEGATES = re.compile(
    r"((npx|pnpm( exec)?|yarn) )?(turbo|lerna|nx)\b.* (--targets?=)?test\b.*"
    r"|(npm|pnpm|yarn)(?=.* (-r|--recursive|--filter|-F|-ws?|--workspaces?|workspaces?)\b)"
    r".* test\b.*"
)
_RUNNER = re.compile(
    r"(?:(?:\w+=\S*|cross-env|npx) )*(vitest|jest|node(?= (?:\S+ )*--test(?!\S)))(?: [^;|&<>`]*)?"
)
_STATIC = re.compile(r"lint|\btsc\b|type-?check|prettier|biome")
_KINDS = ("js", "cjs", "mjs", "ts", "cts", "mts", "json")
# These end a run early, or fail it for a reason that no report holds.
_HIDES_FAILURES = r"(?i)\bbail\b|threshold|--test-coverage-"


class Tests(NamedTuple):
    steps: list[str]
    caveats: list[str]  # a line for each step that had to be left out
    is_reported: bool = False


class Scripts:
    def __init__(self, project: Project, manager: str) -> None:
        self._project = project
        self._manager = manager
        self._package = project.json("package.json")
        self._scripts = {name: str(text) for name, text in self._package.table("scripts").items()}

    def has_test(self) -> bool:
        return not _PLACEHOLDER.fullmatch(self._scripts.get("test", ""))

    def only_delegates(self) -> bool:
        """Whether its test does no more than build the workspace and run the members' tests."""
        steps = [step for step in self._steps("test") if not re.search(r"\bbuild$", step)]
        return bool(steps) and all(map(_DELEGATES.fullmatch, steps))

    def hooks(self) -> list[str]:
        """What an install would have built from the source."""
        return [f"{self._manager} run {name}" for name in self._hooks()]

    def builds(self, for_tests: bool) -> list[str]:
        """The hooks, and an entry point yet to be built."""
        running = self._hooks() + ["test"] * for_tests
        already = {called for name in running for called in self._reach(name)}
        if "build" in self._scripts and "build" not in already and self._entry_is_built():
            return [*self.hooks(), f"{self._manager} run build"]
        return self.hooks()

    def tests(self, runners: list[str]) -> Tests:
        """With a report, if the script runs one of these runners."""
        steps, caveats = self._offline_tests()
        if not caveats and (reported := self._reported_tests(runners)):
            return Tests(reported, [], is_reported=True)
        return Tests(steps, caveats)

    def _hooks(self) -> list[str]:
        return [
            name
            for name in ("install", "postinstall", "prepare")
            if name in self._scripts and not _NOT_A_BUILD.search(self._scripts[name])
        ]

    def _reported_tests(self, runners: list[str]) -> list[str]:
        """The runner goes last: once there is a report, no other step is left to fail or skip."""
        steps = self._steps("test")
        found = [match for match in map(_RUNNER.fullmatch, steps) if match]
        if len(found) != 1 or found[0][1] not in runners or self._may_hide_failures(found[0][0]):
            return []
        step, runner = found[0][0], found[0][1]
        if runner == "node" and re.search("--test-reporter|NODE_OPTIONS", step):
            return []
        before, after = steps[: steps.index(step)], steps[steps.index(step) + 1 :]
        if not after and self._scripts["test"].strip().endswith(step):
            others, run = [], f"{self._manager} test"
            separator = " --" if self._manager == "npm" else ""
        elif all(map(_STATIC.search, after)) and not re.search(
            r"""["'$(;|=]|\bcd """, " ".join(steps)
        ):
            others = [self._standalone(other) for other in before + after]
            tool = "npx" if self._manager == "npm" else f"{self._manager} exec --"
            run, separator = step if step.startswith(("node ", "npx ")) else f"{tool} {step}", ""
        else:
            return []
        if runner == "node":  # It takes no option after a file's name.
            return [*others, f"NODE_OPTIONS=$NODE_JUNIT {run}"]
        return [*others, f"{run}{separator} ${runner.upper()}_JUNIT"]

    def _may_hide_failures(self, step: str) -> bool:
        names = [f"{tool}.config.{kind}" for tool in ("vite", "vitest", "jest") for kind in _KINDS]
        settings = [*map(self._project.text, self._project.nearest(*names)), step]
        return bool(re.search(_HIDES_FAILURES, f"{settings} {self._package.at('jest')}"))

    def _steps(self, name: str, callers: tuple[str, ...] = ()) -> list[str]:
        """What a script runs, in order. A call of a script that tests gives way to its steps."""
        steps = []
        for script in (f"pre{name}", name, f"post{name}"):
            for step in filter(None, map(str.strip, self._scripts.get(script, "").split("&&"))):
                call = re.fullmatch(r"(?:npm|pnpm|yarn)(?: run)? ([\w:.-]+)", step)
                is_new = call and call[1] not in (name, *callers)
                inner = self._steps(call[1], (name, *callers)) if call and is_new else []
                tests = any(_RUNNER.fullmatch(s) or _DELEGATES.fullmatch(s) for s in inner)
                steps += inner if tests else [step]
        return steps

    def _offline_tests(self) -> tuple[list[str], list[str]]:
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
        return f"npx -c '{step}'" if self._manager == "npm" else f"{self._manager} exec -- {step}"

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
        keys = ("main", "module", "types", "exports", "bin")
        entries = " ".join(str(self._package.at(key)) for key in keys)
        entries = re.sub(r"'[^']*':", "", entries)  # The keys of `exports` name no file.
        paths = re.findall(r"[\w.-]+(?:/[\w.-]+)+", entries)
        folders = {normpath(path).partition("/")[0] for path in paths}
        return any(not self._project.find(rf"{re.escape(folder)}(/.+)?") for folder in folders)


def _caveat(step: str, verb: str) -> str:
    return f"`{step}` {verb} a network or a git folder, and checks have neither. Run it in your CI."
