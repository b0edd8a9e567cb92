"""Says in words where a digest went, and whether it got there."""

from collections.abc import Sequence

from alertd.store.deliveries import Delivery, State

_BY_MAIL: dict[State, str] = {
    "queued": "Its mail has not gone out yet.",
    "delivered": "It was mailed.",
    "unanswered": "Its mail went out, but the mail server never confirmed it.",
    "failed": "Its mail could not be delivered.",
    "unsubscribed": "It was not mailed, because you had unsubscribed.",
    "cancelled": "Its mail was cancelled.",
}
_BY_CHANNEL: dict[State, str] = {
    "queued": "It has not gone out to {} yet.",
    "delivered": "It was sent to {}.",
    "unanswered": "It went out to {}, but no answer came.",
    "failed": "It could not be delivered to {}.",
    "cancelled": "It was not sent to {}, because the config changed.",
}


def describe(deliveries: Sequence[Delivery]) -> str:
    """Gives a sentence on the mail, and one for each thing that happened on the channels."""
    sentences = [_BY_MAIL[one.state] for one in deliveries if one.is_mail]
    states = [one.state for one in deliveries if not one.is_mail]
    for state in dict.fromkeys(states):
        count = states.count(state)
        sentences.append(_BY_CHANNEL[state].format("a channel" if count == 1 else f"{count} channels"))
    return " ".join(sentences) or "It was neither mailed nor sent to a channel."
