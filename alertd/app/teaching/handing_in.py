"""Teaches a topic from the files, addresses and text that a person hands in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO

from alertd.app.alertd import Alertd
from alertd.app.teaching.addresses import is_bare_address, with_words
from alertd.app.teaching.examples import teach
from alertd.app.teaching.reading import read_examples
from alertd.base.errors import UsageError
from alertd.workspace.roster import Topic

# These bound a request to the site, which holds one of its few threads.
MOST_ADDRESSES_ON_SITE = 25
_SECONDS_ON_SITE = 25
_SECONDS_OTHERWISE = 86400


@dataclass
class TeachingResult:
    taught: int = 0
    problems: list[str] = field(default_factory=list)  # Each names what was left out.


def teach_from(
    app: Alertd, topic: Topic, files: Iterable[tuple[str, IO[bytes]]], relevant: bool, *, on_site: bool
) -> TeachingResult:
    """Stores the examples in these named files. What cannot be read is named in the result, and the rest is taught.

    An address that comes from the site must be public at every hop. The operator's may lead anywhere.
    """
    result = TeachingResult()
    report = result.problems.append
    items = [item for name, file in files for item in read_examples(app, file, name, report)]
    addresses = len({item.url for item in items if is_bare_address(item)})
    if on_site and addresses:
        if addresses > MOST_ADDRESSES_ON_SITE:
            raise UsageError(f"this page fetches {MOST_ADDRESSES_ON_SITE} addresses at a time, not {addresses:,}")
        with app.lock("teach").if_free() as is_held:
            if not is_held:
                raise UsageError("the server is busy fetching other examples; try again in a moment")
            items = with_words(app, topic.user, items, report, public_only=True, seconds=_SECONDS_ON_SITE)
    elif addresses:
        items = with_words(app, topic.user, items, report, public_only=False, seconds=_SECONDS_OTHERWISE)
    worded = [item for item in items if item.title.strip() or item.text.strip()]
    if empty := len(items) - len(worded):
        report(f"{empty:,} of the documents had no words")
    result.taught = teach(app, topic, worded, relevant)
    return result
