"""What the verification of a receipt says."""

from typing import Literal

from msgspec import Struct


class VerificationFinding(Struct):
    status: Literal["ok", "failed", "warning"]
    topic: str
    text: str


class Verification(Struct):
    ok: bool
    findings: list[VerificationFinding]


def ok(topic: str, text: str) -> VerificationFinding:
    return VerificationFinding("ok", topic, text)


def failed(topic: str, text: str) -> VerificationFinding:
    return VerificationFinding("failed", topic, text)


def warning(topic: str, text: str) -> VerificationFinding:
    return VerificationFinding("warning", topic, text)
