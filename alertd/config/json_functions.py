"""Adds alertd's own function to JMESPath."""

from typing import Any

from jmespath import functions


class Functions(functions.Functions):
    @functions.signature({"types": ["object"]})  # type: ignore[untyped-decorator]
    def _func_uninvert(self, index: dict[str, Any]) -> str:
        """Rebuilds a text from its words' positions, which is how OpenAlex gives an abstract."""
        listed = ((word, places) for word, places in index.items() if isinstance(places, list))
        placed = sorted((place, word) for word, places in listed for place in places if isinstance(place, int))
        return " ".join(word for _, word in placed)
