"""Items that travel through the steps together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from alertd.domain.item import StoredItem

if TYPE_CHECKING:
    from alertd.text.tokens import Tokens


@dataclass
class Batch:
    """Its ids are settled, but its items may not be committed yet."""

    stored: Sequence[StoredItem]
    _tokens: dict[str, "Tokens"] = field(default_factory=dict, repr=False)

    @property
    def languages(self) -> list[str]:
        """Those that it has been tokenised in."""
        return list(self._tokens)

    def tokens(self, language: str) -> "Tokens":
        """Computed once, for every step that asks."""
        from alertd.text.tokens import tokenize

        if language not in self._tokens:
            self._tokens[language] = tokenize([stored.item for stored in self.stored], language)
        return self._tokens[language]
