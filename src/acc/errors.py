"""The errors that users are meant to see. Any other exception is a bug."""


class Refusal(Exception):
    """Something that we will not or cannot do, with a stable name and the way forward."""

    def __init__(self, code: str, cause: str, remedy: str = "") -> None:
        super().__init__(code, cause, remedy)
        self.code = code
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "cause": self.cause, "remedy": self.remedy}


class Unavailable(Refusal):
    """Something outside us is missing for now. The work waits and is tried again."""
