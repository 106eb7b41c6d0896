"""Policies that go by label: `"*"` or `true` is every issue, and `"!label"` an exception."""

from collections.abc import Sequence

Policy = bool | tuple[str, ...]


def covering(policy: Policy, labels: Sequence[str]) -> str:
    """The entry that covers an issue with these labels, if one does."""
    plain = {label.casefold() for label in labels if not label.startswith("!")}
    matches = _entries(policy) & {"*", *plain}
    return "" if excepts(policy, labels) else max(matches, default="")


def excepts(policy: Policy, labels: Sequence[str]) -> bool:
    return any(f"!{label.casefold()}" in _entries(policy) for label in labels)


def _entries(policy: Policy) -> set[str]:
    return {"*"} if policy is True else {name.casefold() for name in policy or ()}
