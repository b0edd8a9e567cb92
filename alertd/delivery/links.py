"""Signed links. Each names one action, and its token is good for no other."""

import hmac
import re
from base64 import b32encode
from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import quote

from alertd.workspace.workspace import Workspace

# Short, since a digest holds hundreds; letters and digits at both ends, so that mail readers link all of it.
_TOKEN = re.compile(r"((?:[0-9]{1,18}-){1,3})[a-z2-7]{24}")
_SIGNATURE_BYTES = 15


class LinkedVote(NamedTuple):
    topic_id: int
    item_id: int
    relevant: bool


@dataclass(frozen=True, slots=True, repr=False)
class Links:
    """The `read_` methods give None for a token that is forged, damaged or made for another action."""

    key: bytes
    base_url: str
    vote_address: str | None = None

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        settings = workspace.roster.settings
        return cls(
            workspace.key, settings.server.base_url, settings.mail_votes.address if settings.mail_votes else None
        )

    def vote(self, topic_id: int, item_id: int, relevant: bool) -> str:
        return f"{self.base_url}/v/{self._sign('vote', topic_id, item_id, relevant)}"

    def read_vote(self, token: str) -> LinkedVote | None:
        return _as_vote(self._read("vote", token))

    def mail_vote(self, topic_id: int, item_id: int, relevant: bool) -> str | None:
        """A mailto: link with the token in its subject, if a mailbox takes votes."""
        if not self.vote_address:
            return None
        subject = f"vote {'yes' if relevant else 'no'} {self._sign('mail vote', topic_id, item_id, relevant)}"
        return f"mailto:{quote(self.vote_address, safe='@')}?subject={quote(subject)}"

    def read_mail_vote(self, subject: str) -> LinkedVote | None:
        """The token may stand anywhere in the text."""
        votes = (_as_vote(self._read("mail vote", found[0])) for found in _TOKEN.finditer(subject.lower()))
        return next(filter(None, votes), None)

    def unsubscribe(self, user_id: int) -> str:
        return f"{self.base_url}/u/{self._sign('unsubscribe', user_id)}"

    def read_unsubscribe(self, token: str) -> int | None:
        """The user's id."""
        return next(iter(self._read("unsubscribe", token)), None)

    def digest(self, digest_id: int) -> str:
        return f"{self.base_url}/d/{self._sign('digest', digest_id)}"

    def read_digest(self, token: str) -> int | None:
        """The digest's id."""
        return next(iter(self._read("digest", token)), None)

    def _sign(self, action: str, *numbers: int) -> str:
        claim = "".join(f"{number:d}-" for number in numbers)
        signature = hmac.digest(self.key, f"link:{action}:{claim}".encode(), "sha256")[:_SIGNATURE_BYTES]
        return claim + b32encode(signature).decode().lower()

    def _read(self, action: str, token: str) -> list[int]:
        found = _TOKEN.fullmatch(token)
        numbers = [int(part) for part in found[1].split("-")[:-1]] if found else []
        return numbers if found and hmac.compare_digest(self._sign(action, *numbers), token) else []


def _as_vote(numbers: list[int]) -> LinkedVote | None:
    return LinkedVote(numbers[0], numbers[1], bool(numbers[2])) if numbers else None
