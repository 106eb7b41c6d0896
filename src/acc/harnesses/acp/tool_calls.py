"""What an ACP agent's tool call does. The protocol leaves most of that to each agent."""

import posixpath
import re
import shlex
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from acc.core.transcript import Action, CommandRan, Entry, FileEdited, Output, Question, ToolCalled
from acc.harnesses.acp.edits import Texts
from acc.harnesses.acp.wire import Update, dig, items, text
from acc.harnesses.protocol import ASK_HUMAN

Dialect = Literal["", "gemini", "opencode", "cursor"]

OUTPUT_KEPT = 1000
FOLDER_FIELDS = (
    "cwd", "workdir", "dir_path", "directory", "working_directory", "workingDirectory", "cd",
)  # fmt: skip
FILE_ACTIONS: dict[str, Action] = {
    "edit": "edit",
    "delete": "edit",
    "read": "read",
    "search": "read",
}
# With a second bracket, we could not tell where the folder's name ends.
_GEMINI_FOLDER = re.compile(r"\[in ([^\]]+)\](?: \([^\]]*\))?(?: \[background\])?")
_GEMINI_QUESTION = re.compile(r"ask_human\(question: (.*)\)", re.DOTALL)
_OUR_TOOL = re.compile(r"mcp__acc__[a-z]+(?:_[a-z]+)*")


class Call(Struct, frozen=True, omit_defaults=True):
    """All that the updates so far have said of one call."""

    kind: str = ""
    title: str = ""
    input: dict[str, Any] = {}
    paths: tuple[str, ...] = ()
    note: str = ""
    """The first text that came with it."""
    server: str = ""
    running: bool = False
    shown: bool = False
    denied: bool = False
    texts: Texts = {}
    """Only a console keeps them, so they are never stored."""

    @property
    def tool(self) -> str:
        return self.kind or "other"

    def updated(self, update: Update) -> Call:
        places = (*items(update.locations), *items(update.content))
        paths = tuple(dict.fromkeys(filter(None, (text(place, "path") for place in places))))
        return replace(
            self,
            kind=update.kind or self.kind,
            title=update.title or self.title,
            input=self.input | (update.raw_input if isinstance(update.raw_input, dict) else {}),
            paths=tuple(dict.fromkeys((*self.paths, *paths))),
            note=self.note or _content(update)[:OUTPUT_KEPT],
            server=text(update.meta, "gemini-cli", "mcp", "server_name") or self.server,
            running=self.running or update.status == "in_progress",
        )


def is_whole(call: Call, dialect: Dialect) -> bool:
    """OpenCode may ask before it has told us a command's folder, or which file it would read."""
    return dialect != "opencode" or call.running or call.kind not in ("execute", "read", "search")


def is_ours(call: Call, dialect: Dialect) -> bool:
    """Whether it calls our MCP server, by what the model cannot choose."""
    if call.tool != "other":
        return False
    match dialect:
        case "gemini":
            return call.server == "acc"
        case "cursor":
            return call.input.get("providerIdentifier") == "acc"
        case "opencode":
            return False  # a title can be the model's words; the preset lets our tools through
    return bool(_OUR_TOOL.fullmatch(call.title))


def describe(call: Call, dialect: Dialect, worktree: str) -> tuple[Action, str]:
    """The action and its exact subject, or else "other" and all that we know."""
    if call.kind == "execute" and (command := _command(call, dialect, worktree)):
        return "command", command
    paths = call.paths
    if dialect == "opencode" and call.kind == "search":
        paths = paths or (".",)
    if call.kind in FILE_ACTIONS and paths and not any("\n" in path for path in paths):
        return FILE_ACTIONS[call.kind], "\n".join(paths)
    given = msgspec.json.encode(call.input).decode() if call.input else call.note
    return "other", "\n".join(filter(None, (call.title, *paths, given)))


def announce(call: Call, dialect: Dialect, worktree: str) -> ToolCalled | Question:
    if call.tool == "other" and (question := _question(call, dialect)):
        return Question(question)
    action, subject = describe(call, dialect, worktree)
    return ToolCalled(call.tool, subject, action)


def outcome(call: Call, last: Update, dialect: Dialect, worktree: str) -> list[Entry]:
    action, subject = describe(call, dialect, worktree)
    output = _content(last) or text(last.raw_output, "stdout") + text(last.raw_output, "stderr")
    if call.kind == "execute":
        return [CommandRan(subject, _exit_code(last.raw_output), output[-OUTPUT_KEPT:])]
    if last.status == "failed":
        return [failure(call, last)]
    paths = dict.fromkeys(posixpath.join(worktree, path) for path in call.paths)
    return [FileEdited(path) for path in paths] if action == "edit" else []


def failure(call: Call, last: Update) -> Output:
    return Output(f"{call.title} failed: {_content(last)[:OUTPUT_KEPT]}")


def _question(call: Call, dialect: Dialect) -> str:
    if dialect == "gemini":  # it shows a call's input only in the title
        return found[1] if (found := _GEMINI_QUESTION.fullmatch(call.title)) else ""
    if dialect == "cursor" and is_ours(call, dialect):
        asks = call.input.get("toolName") == "ask_human"
        return text(call.input, "args", "question") if asks else ""
    return text(call.input, "question") if call.title in (ASK_HUMAN, "acc_ask_human") else ""


def _command(call: Call, dialect: Dialect, worktree: str) -> str:
    command = call.input.get("command")
    if dialect == "gemini":
        command, elsewhere = call.title, _GEMINI_FOLDER.fullmatch(call.note)
        if not (elsewhere or call.note.startswith("[current working directory ")):
            return ""
        folders = {elsewhere[1]} if elsewhere else set()
    else:
        # OpenCode shows a `cwd` too, but does not obey it.
        fields = ("workdir",) if dialect == "opencode" else FOLDER_FIELDS
        folders = {str(call.input[field]) for field in fields if call.input.get(field)}
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = shlex.join(command)
    if not isinstance(command, str) or len(folders) > 1 or call.input.get("env"):
        return ""
    folder = posixpath.join(worktree, *folders)
    if folder.removesuffix("/.").rstrip("/") == worktree:
        return command
    # Not `&&`, which would bind only to the first part of `a & b`.
    return f"cd {shlex.quote(folder)}\n{command}"


def _exit_code(output: object) -> int | None:
    codes = (dig(output, "metadata", "exit"), dig(output, "exitCode"), dig(output, "exit_code"))
    return next((code for code in codes if type(code) is int and abs(code) < 1 << 32), None)


def _content(update: Update) -> str:
    return "\n".join(filter(None, (text(p, "content", "text") for p in items(update.content))))
