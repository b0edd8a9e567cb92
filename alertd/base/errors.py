"""Defines the errors that a user or an operator can fix. Anything else is a bug, and raises as it is."""


class AlertdError(Exception):
    """Its message names the cause, holds no secret, and is shown without a traceback."""


class ConfigError(AlertdError):
    """The config files are wrong."""


class UsageError(AlertdError):
    """A command or call names something that does not exist, or brings a file that cannot be read."""


class SourceError(AlertdError):
    """A feed, mailbox or page could not be read."""


class RefusedError(SourceError):
    """A web server answered with an error status. `url` may hold a secret, and is no part of the message."""

    def __init__(self, message: str, status: int, url: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.url, self.retry_after = status, url, retry_after


class DeliveryError(AlertdError):
    """A message could not be handed over."""


class StorageError(AlertdError):
    """The database cannot be used: the disk is full, or the file is damaged."""


class QueryError(AlertdError):
    """A query cannot be read. `column` counts from 1."""

    def __init__(self, problem: str, query: str, column: int, hint: str) -> None:
        super().__init__(problem, query, column, hint)
        self.problem, self.query, self.column, self.hint = problem, query, column, hint

    def __str__(self) -> str:
        start = max(0, self.column - 61)
        excerpt = "".join(c if c.isprintable() else " " for c in self.query[start : start + 100])
        caret = " " * (self.column - 1 - start) + "^"
        return f"{self.problem} at column {self.column}\n  {excerpt}\n  {caret}\n{self.hint}"
