"""Reads a program's arguments, knowing only which of its options take a value."""

from collections.abc import Collection, Sequence
from itertools import pairwise


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def after_options(args: Sequence[str], valued: Collection[str] = ()) -> Sequence[str]:
    """Everything from the first operand on."""
    index = 0
    while index < len(args) and args[index].startswith("-") and args[index] != "-":
        if args[index] == "--":
            return args[index + 1 :]
        index += 2 if args[index] in valued else 1
    return args[index:]


def operands(args: Sequence[str], valued: Collection[str] = ()) -> list[str]:
    found: list[str] = []
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            found += rest
        elif arg in valued:
            next(rest, None)
        elif not arg.startswith("-"):
            found.append(arg)
    return found


def values(args: Sequence[str], options: str) -> list[str]:
    """What follows each of these options, as the next word or after `=`."""
    wanted = names(options)
    apart = [value for arg, value in pairwise(args) if arg in wanted]
    joined = [arg.partition("=") for arg in args]
    return apart + [value for name, equals, value in joined if equals and name in wanted]


def has(args: Sequence[str], options: str) -> bool:
    """Whether any of these options is given, also in a cluster such as `-rf`."""
    wanted = names(options)
    for arg in args:
        if arg.partition("=")[0] in wanted:
            return True
        cluster = arg.startswith("-") and not arg.startswith("--")
        if cluster and any(f"-{letter}" in wanted for letter in arg.partition(".")[0][1:]):
            return True
    return False
