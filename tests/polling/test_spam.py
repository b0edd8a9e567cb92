import gzip
import json
import random

import numpy as np
import pytest

from alertd.domain.item import Item
from alertd.learning.spam import MailExample, SpamModel, mail_features, train
from alertd.polling import junk
from alertd.store import spam
from tests.support.dovecot import letter
from tests.support.mail_polling import poll

COMMON = "the a of to for you your this we please today now with and is".split()  # noqa: SIM905
WORK = "agenda minutes draft contract board review schedule audit budget counsel filing report team".split()  # noqa: SIM905
SCAM = "winner prize pills cheap casino lottery bonus free cash click urgent miracle offer claim".split()  # noqa: SIM905


def text(words, seed):
    pick = random.Random(seed)
    return " ".join(pick.choices(words, k=14) + pick.choices(COMMON, k=10))


def mails(words, count):
    return [letter(text(words, n)[:20], text(words, n)) for n in range(count)]


@pytest.fixture
def app(mailbox, watch):
    mailbox.fill(mails(WORK, 40))
    mailbox.fill(mails(SCAM, 40), "Junk")
    app = watch(junk_folder="Junk")
    assert poll(app) == []
    return app


def verdict(app, mailbox, body, subject="Merger", sender="shop@example.net"):
    mailbox.add(letter(subject, body, From=sender))
    return poll(app)[-1][1]


def labels(app):
    return [row[0] for row in app.db.rows("SELECT label FROM spam_examples")]


def test_spam_that_matches_is_held_and_real_mail_alerts(app, mailbox):
    assert verdict(app, mailbox, text(SCAM, "new")) == "hold"
    assert verdict(app, mailbox, text(WORK, "new")) == "alert"
    assert app.db.value("SELECT basis FROM decisions WHERE verdict = 'hold'") == "spam"


def test_nothing_is_held_until_there_is_enough_junk_to_learn_from(mailbox, watch):
    mailbox.fill(mails(WORK, 40))
    mailbox.fill(mails(SCAM, 10), "Junk")
    assert verdict(watch(junk_folder="Junk"), mailbox, text(SCAM, "new")) == "alert"


def test_spam_in_the_inbox_is_held_at_the_first_poll_and_teaches_nothing_later(mailbox, watch):
    mailbox.fill([*mails(WORK, 60), letter("Merger", text(SCAM, 1) + text(SCAM, 2))])
    mailbox.fill(mails(SCAM, 40), "Junk")
    assert poll(app := watch(junk_folder="Junk")) == [("Merger", "hold")]
    mailbox.fill(letter("Merger", text(SCAM, f"wave {n}")) for n in range(30))
    assert {verdict for _, verdict in poll(app)} == {"hold"}
    assert verdict(app, mailbox, text(SCAM, "new")) == "hold"


def test_a_vote_for_held_mail_lets_its_like_through(app, mailbox):
    body = text(SCAM, "shop")
    assert verdict(app, mailbox, f"{body} January") == "hold"
    app.vote("ana", "deals", app.db.value("SELECT max(id) FROM items"), True)
    assert verdict(app, mailbox, f"{body} February") == "alert"
    assert verdict(app, mailbox, "merger " + text(SCAM, "new"), "cheap pills", "Sender <sender@example.org>") == "hold"


def test_mail_moved_out_of_junk_alerts_and_lets_its_like_through(app, mailbox):
    body = text(SCAM, "shop")
    mailbox.add(letter("Merger", f"{body} January", From="shop@example.net"), folder="Junk")
    assert poll(app) == []
    mailbox.move("Merger", "Junk", "INBOX")
    assert poll(app) == [("Merger", "alert")]
    assert verdict(app, mailbox, f"{body} February") == "alert"


def test_mail_moved_into_junk_is_learned_as_spam_and_moved_elsewhere_is_forgotten(app, mailbox):
    assert verdict(app, mailbox, text(WORK, "new")) == "alert"
    mailbox.move("Merger", "INBOX", "Junk")
    poll(app)
    assert (labels(app).count("junk"), labels(app).count("own")) == (41, 40)
    mailbox.add(folder="Archive")
    mailbox.move("Merger", "Junk", "Archive")
    poll(app)
    assert labels(app).count("junk") == 40


def test_the_filter_outlives_an_emptied_or_missing_junk_folder(app, mailbox, caplog):
    with mailbox.client() as client:
        client.delete_folder("Junk")
    assert verdict(app, mailbox, text(SCAM, "new")) == "hold"
    assert "no folder 'Junk'" in caplog.text
    mailbox.add(folder="Junk")
    assert verdict(app, mailbox, text(SCAM, "newer")) == "hold"
    assert labels(app).count("junk") == 40


def test_only_the_newest_examples_are_kept(app, mailbox, monkeypatch):
    monkeypatch.setattr(junk, "MAX_EXAMPLES", 25)
    mailbox.add(letter("More", text(SCAM, "more")), folder="Junk")
    poll(app)
    assert len(spam.examples(app.db, app.roster.source("inbox").id)) == 50


def examples(items, spam):
    return [MailExample(features, spam) for features in mail_features(items)]


def test_a_stored_model_scores_as_it_did_and_passes_mail_without_words():
    ham, scam = ([Item(text=text(words, n)) for n in range(30)] for words in (WORK, SCAM))
    model = train(examples(ham, False) + examples(scam, True))
    probe, empty = mail_features([Item(text=text(SCAM, "new")), Item()])
    assert SpamModel.from_bytes(model.to_bytes()).score(probe) == pytest.approx(model.score(probe))
    assert model.score(probe) > 0 > model.score(empty)


def test_it_catches_95_percent_of_enrons_spam_and_holds_at_most_1_percent_of_its_ham(public_data):
    with gzip.open(public_data / "corpora" / "enron1.jsonl.gz", "rt") as lines:
        rows = [json.loads(line) for line in lines]
    random.Random(0).shuffle(rows)
    features = mail_features([Item(title=row["title"], text=row["text"]) for row in rows])
    is_spam = np.array(["spam" in row["labels"] for row in rows])
    model = train(list(map(MailExample, features[::2], is_spam[::2])))
    held = np.array([model.score(one) > 0 for one in features[1::2]])
    assert held[is_spam[1::2]].mean() >= 0.95
    assert held[~is_spam[1::2]].mean() <= 0.01
