"""Signs and reads links. Each names one action, and its token is good for no other."""

import hmac
import re
from base64 import b32encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Self
from urllib.parse import quote

from alertd.base.errors import UsageError
from alertd.store import stamps
from alertd.store.stamps import Table
from alertd.workspace.workspace import Workspace

# Short, since a digest holds hundreds; letters and digits at both ends, so that mail readers link all of it.
_TOKEN = re.compile(r"((?:[0-9]{1,18}-){1,4})[a-z2-7]{24}")
_SIGNATURE_BYTES = 15
# What the numbers in each action's token name. The sum of those rows' stamps follows them, unless it is 0.
_NAMED: dict[str, tuple[Table | None, ...]] = {
    "vote": ("topics", "items", None),
    "mail vote": ("topics", "items", None),
    "unsubscribe": ("users",),
    "digest": ("digests",),
}
_GONE = {"digest": "This digest is no longer stored.", "unsubscribe": "This link is for a reader who has been removed."}


class OutdatedLink(UsageError):
    """A link names something that is gone, or whose id has passed to something else."""


class LinkedVote(NamedTuple):
    subscription_id: int
    item_id: int
    relevant: bool


@dataclass(frozen=True, slots=True, repr=False)
class Links:
    """Makes and reads the links of one digest or request.

    The `read_` methods give None for a token that is forged, damaged or made for another action, and raise
    OutdatedLink for one whose subject has been pruned, or lost in a restore.
    """

    key: bytes
    base_url: str
    vote_address: str | None = None
    stamp_of: Callable[[Table, int], int | None] = lambda _table, _id: 0

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        settings = workspace.roster.settings
        address = settings.mail_votes.address if settings.mail_votes else None
        return cls(workspace.key, settings.server.base_url, address, cache(partial(stamps.get, workspace.db)))

    def vote(self, subscription_id: int, item_id: int, relevant: bool) -> str:
        return f"{self.base_url}/v/{self._sign('vote', subscription_id, item_id, relevant)}"

    def read_vote(self, token: str) -> LinkedVote | None:
        return _as_vote(self._read("vote", token))

    def mail_vote(self, subscription_id: int, item_id: int, relevant: bool) -> str | None:
        """Makes a mailto: link with the token in its subject, if a mailbox takes votes."""
        if not self.vote_address:
            return None
        subject = f"vote {'yes' if relevant else 'no'} {self._sign('mail vote', subscription_id, item_id, relevant)}"
        return f"mailto:{quote(self.vote_address, safe='@')}?subject={quote(subject)}"

    def read_mail_vote(self, subject: str) -> LinkedVote | None:
        """Reads a token from anywhere in the text. An outdated one is passed over, as nobody is there to be told."""
        for found in _TOKEN.finditer(subject.lower()):
            with suppress(OutdatedLink):
                if vote := _as_vote(self._read("mail vote", found[0])):
                    return vote
        return None

    def unsubscribe(self, user_id: int) -> str:
        return f"{self.base_url}/u/{self._sign('unsubscribe', user_id)}"

    def read_unsubscribe(self, token: str) -> int | None:
        """Returns the user's id."""
        return next(iter(self._read("unsubscribe", token)), None)

    def digest(self, digest_id: int, stamp: int | None = None) -> str:
        """Links to a digest's page. Pass the `stamp` of one that is not stored yet."""
        return f"{self.base_url}/d/{self._sign('digest', digest_id, stamp=stamp)}"

    def read_digest(self, token: str) -> int | None:
        """Returns the digest's id."""
        return next(iter(self._read("digest", token)), None)

    def _sign(self, action: str, *numbers: int, stamp: int | None = None) -> str:
        stamp = stamp or self._stamp(action, numbers)
        return self._token(action, (*numbers, stamp) if stamp else numbers)

    def _token(self, action: str, numbers: Sequence[int]) -> str:
        claim = "".join(f"{number:d}-" for number in numbers)
        signature = hmac.digest(self.key, f"link:{action}:{claim}".encode(), "sha256")[:_SIGNATURE_BYTES]
        return claim + b32encode(signature).decode().lower()

    def _read(self, action: str, token: str) -> list[int]:
        found = _TOKEN.fullmatch(token)
        numbers = [int(part) for part in found[1].split("-")[:-1]] if found else []
        if not (found and hmac.compare_digest(self._token(action, numbers), token)):
            return []
        named = len(_NAMED[action])
        if self._stamp(action, numbers) != sum(numbers[named:]):
            raise OutdatedLink(_GONE.get(action, "This item is no longer stored, or its topic has been removed."))
        return numbers[:named]

    def _stamp(self, action: str, numbers: Sequence[int]) -> int | None:
        """Adds up the stamps of the rows that a token names. None if one of them is gone."""
        found = [self.stamp_of(table, id) for table, id in zip(_NAMED[action], numbers, strict=False) if table]
        return None if None in found else sum(filter(None, found))


def _as_vote(numbers: list[int]) -> LinkedVote | None:
    return LinkedVote(numbers[0], numbers[1], bool(numbers[2])) if numbers else None
