"""Defines what SMTP, the Maildir and channels have in common."""

from typing import Protocol

from alertd.base.errors import DeliveryError
from alertd.store.outbox import Fault, Queued
from alertd.workspace.roster import User


class Refusal(DeliveryError):
    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault: Fault = fault


class Transport(Protocol):
    """Hands messages over. Only one thread may use it."""

    def send(self, message: Queued, body: bytes, user: User) -> str:
        """Says where it went, or raises Refusal."""

    def close(self) -> None: ...
