"""Which files a call changes."""

import re

from acc.reading import git
from acc.reading.arguments import has, names, operands, values
from acc.reading.calls import Call, find_roots

_EVERY_OPERAND = names("rm rimraf rmdir unlink mv touch mkdir tee truncate chmod gzip gunzip")
_LAST_OPERAND = names("cp ln install")
_FORMATTERS = names("black isort rustfmt pyupgrade pre-commit")
_FORMATTING_TASK = re.compile(r"(?:[\w-]+[:-])?(?:format|fmt|fix)(?::write)?|generate|tidy")
_TASK_RUNNERS = names("ruff cargo go npm pnpm yarn bun deno make just dotnet mix zig")
_REWRITES_WITH = {
    **dict.fromkeys(("gofmt", "goimports", "shfmt", "prettier"), "-w"),
    **dict.fromkeys(("clang-format", "autopep8", "yapf"), "-i"),
    **dict.fromkeys(("jest", "vitest"), "-u --updateSnapshot --update"),
    "rubocop": "-a -A --autocorrect",
}
_WRITING_SCRIPT = re.compile(r'(?:(?:^|[/;])w |\bprintf?\b[^;}>]{0,200}>>? ?")(/[^\s";]+)')
_INLINE = names("python node ruby")
_WRITING_CODE = re.compile(
    r"""write_text|write_bytes|writeFile|File\.write|open\([^\n]{0,200}['"][wa]b?['"]"""
)


def written(call: Call) -> list[str]:
    """Resolved paths; its folder where the program chooses the files."""
    return [call.path(word) for word in (*call.writes, *_targets(call))]


def _targets(call: Call) -> list[str]:
    program, args = call.program, call.args
    if program in _EVERY_OPERAND:
        return operands(args) + values(args, "--target-directory")
    if program in _LAST_OPERAND:
        return values(args, "-t --target-directory") or operands(args)[-1:]
    if program in ("sed", "perl") and any(re.match(r"-[a-zA-LN-Z0]*i|--in-p", x) for x in args):
        scripts = [x for x in args if re.fullmatch(r"-[a-zA-Z0]*e|-f|--expression", x)]
        files = [each for each in operands(args, scripts) if each]  # macOS has `-i ''`
        return files if scripts else files[1:]
    if program in ("sed", "awk", "gawk"):
        return [path for arg in args for path in _WRITING_SCRIPT.findall(arg)]
    if program == "find":
        deleted = [f"{root}/*" for root in find_roots(call)] if "-delete" in args else []
        return deleted + values(args, "-fprint -fprintf -fls")
    if program == "uniq" or (program == "yq" and has(args, "-i --inplace")):
        return operands(args, ("-f", "-s", "-w"))[1:]
    if program == "dd":
        return values(args, "of")
    if program == "sort":
        return values(args, "-o --output")
    if program == "tar" and args:
        mode = [f"-{args[0].lstrip('-')}" if "--" not in args[0] else args[0], *args[1:]]
        if has(mode, "-x --extract"):
            return values(args, "-C --directory") or ["."]
        return operands(mode, ("-C",))[:1] if has(mode, "-c --create") else []
    if program == "zip":
        return operands(args)[:1]
    if program == "unzip" and not has(args, "-l -p -t"):
        return values(args, "-d") or ["."]
    if program in ("patch", "apply_patch"):
        return values(args, "-d --directory") + (operands(args, ("-i",))[:1] or ["."])
    if program == "git":
        return [git.folder(args)] if git.changes_files(args) else []
    if program in _INLINE and _WRITING_CODE.search("\n".join([*args, call.stdin or ""])):
        return ["."]
    return [".", *operands(args, ("--config",))] if _formats(call) else []


def _formats(call: Call) -> bool:
    program, args = call.program, call.args
    if program in ("grep", "rg", "echo") or has(args, "--check --check-only --diff --dry-run"):
        return False
    if program in _FORMATTERS or has(args, f"--fix --write {_REWRITES_WITH.get(program, '')}"):
        return True
    return program in _TASK_RUNNERS and any(map(_FORMATTING_TASK.fullmatch, operands(args)[:2]))
