"""Holds items that travel through the steps together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from alertd.domain.item import StoredItem

if TYPE_CHECKING:
    from alertd.text.tokens import Tokens


@dataclass
class Batch:
    """Holds items and their tokens. Their ids are settled, but they may not be committed yet."""

    stored: Sequence[StoredItem]
    _tokens: dict[str, "Tokens"] = field(default_factory=dict, repr=False)

    @property
    def languages(self) -> list[str]:
        """Lists the languages that it has been tokenised in."""
        return list(self._tokens)

    def tokens(self, language: str) -> "Tokens":
        """Returns the tokens, which are computed once for every step that asks."""
        from alertd.text.tokens import tokenize

        if language not in self._tokens:
            self._tokens[language] = tokenize([stored.item for stored in self.stored], language)
        return self._tokens[language]
