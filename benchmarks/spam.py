"""How much spam the filter catches, and how much real mail it holds, on mail that it has not seen.

    python -m benchmarks.spam enron1.jsonl.gz [--dovecot]

The corpus is JSON Lines with `title`, `text` and `labels`, where spam has the label "spam". Half of each kind is
kept for testing. With --dovecot the mail goes through a local IMAP server and the real poller, once.
"""

import argparse
import gzip
import json
import random
import tempfile
from pathlib import Path
from statistics import mean

from alertd import Alertd, Item
from alertd.learning.spam import MailExample, mail_features, train
from alertd.polling.junk import MAX_EXAMPLES
from alertd.store import items


def read_corpus(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    mails = [(Item(title=row["title"], text=row["text"]), "spam" in row["labels"]) for row in rows]
    return [mail for mail, is_spam in mails if is_spam], [mail for mail, is_spam in mails if not is_spam]


def halves(mails, seed):
    shuffled = random.Random(seed).sample(mails, len(mails))
    return shuffled[: len(mails) // 2], shuffled[len(mails) // 2 :]


def measure(spam, ham, size, seeds):
    caught, held = [], []
    for seed in seeds:
        (junk, new_spam), (own, new_ham) = halves(spam, seed), halves(ham, seed)
        junk, own = junk[:size], own[:size]
        model = train([*(MailExample(one, True) for one in junk), *(MailExample(one, False) for one in own)])
        caught.append(mean(model.score(one) > 0 for one in new_spam))
        held.append(mean(model.score(one) > 0 for one in new_ham))
    figures = {"caught": mean(caught), "least_caught": min(caught), "held": mean(held), "most_held": max(held)}
    met = sum(share >= 0.95 and lost <= 0.01 for share, lost in zip(caught, held, strict=True))
    rounded = {name: round(figure, 4) for name, figure in figures.items()}
    return {"junk": len(junk), "own": len(own), **rounded, "splits_within_95_and_1": f"{met} of {len(seeds)}"}


def through_dovecot(spam, ham, seed):
    from tests.support.dovecot import Dovecot, letter

    def raw(mails):
        return [letter(" ".join(mail.title.split()), mail.text) for mail in mails]

    (junk, new_spam), (own, new_ham) = halves(spam, seed), halves(ham, seed)
    with Dovecot() as server, tempfile.TemporaryDirectory() as folder:
        mailbox, config = server.mailbox(), Path(folder) / "config.toml"
        user = '[users.ana]\nemail = "ana@example.org"\ntopics.any.query = "offer"'
        config.write_text(f"[sources.inbox]\n{mailbox.toml(junk_folder='Junk')}\n{user}")
        mailbox.fill(raw(junk), "Junk")
        shares = []
        with Alertd.open(config) as app:
            for mails in (own, new_spam, new_ham):
                mailbox.fill(raw(mails))
                known = items.count(app.db)
                app.poller.poll([app.roster.source("inbox")])
                shares.append(round(mean(stored.spam for stored in list(items.every(app.db))[known:]), 4))
    return {"through": "dovecot", "junk": len(junk), "own": len(own), "caught": shares[1], "held": shares[2]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--dovecot", action="store_true")
    options = parser.parse_args()
    spam, ham = read_corpus(options.corpus)
    if options.dovecot:
        print(json.dumps(through_dovecot(spam, ham, seed=0)))
        return
    features = mail_features(spam), mail_features(ham)
    for size in (*(size for size in (25, 100, 300) if size < len(spam) // 2), MAX_EXAMPLES):
        print(json.dumps(measure(*features, size, range(options.seeds))), flush=True)


if __name__ == "__main__":
    main()
