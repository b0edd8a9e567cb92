"""What came of a poll."""

from dataclasses import dataclass

from alertd.base.errors import AlertdError
from alertd.jobs.functions import describe_bug
from alertd.workspace.roster import Source


@dataclass(frozen=True, slots=True)
class PollResult:
    source: Source
    new: int = 0
    decisions: int = 0
    error: str | None = None


def explain(error: Exception) -> str:
    """Even a bug is only one source's failure, which `status` and the digest then show."""
    return str(error) if isinstance(error, AlertdError) else describe_bug(error)
