"""Why says what was true at the time, whatever the config says today."""

import pytest

from alertd import Item
from alertd.app.mailing import set_mailed
from tests.support.smtp_server import SmtpServer

CONFIG = """
{smtp}
[sources.wire]
[sources.press]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
{topic}
"""


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def start(open_app, smtp):
    """Opens alertd with these keys in its one topic. With a `title`, that item arrives as number 1."""

    def start(topic='query = "gold"', title=None):
        app = open_app(CONFIG.format(smtp=smtp.config, topic=topic))
        app.ingest([Item("https://a.example/1", title)] if title else [], "wire")
        return app

    return start


@pytest.fixture
def why(cli):
    return lambda: cli("why", "ana/gold", 1).stdout


def test_a_decision_is_explained_by_the_query_that_made_it(start, why, smtp):
    start(title="Gold rises")
    app = start('query = "silver"')
    assert "(matched gold)" in why() and "the query of that time, “gold”" in why() and "does not match" in why()
    app.sender.send_now()
    assert "matched gold" in smtp.mails[0].text


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        ('query = "gold"\nsources = ["press"]', "did not follow the source wire"),
        ('query = "gold"\npaused = true', "the topic was paused when it came"),
        ('query = "gold -rises"', "the query was different, and it failed this part: -rises"),
    ],
)
def test_a_match_without_a_decision_names_what_was_different(start, why, then, cause):
    start(then, "Gold rises")
    start('query = "gold"\nalways = "tin"')
    start()
    assert cause in why()


def test_an_alert_that_was_voted_down_does_not_wait(start, why, cli):
    app = start(title="Gold rises")
    assert "waits for the next digest" in why() and '"waiting": 1' in cli("status", "--json").stdout
    app.vote("ana", "gold", 1, False)
    assert "waits" not in why() and '"waiting": 0' in cli("status", "--json").stdout


@pytest.mark.parametrize(
    ("reply", "fate"), [(None, "It was mailed"), ("451 Later", "has not gone out yet"), ("550 No", "could not be")]
)
def test_a_digest_is_said_to_be_mailed_only_if_it_was(start, why, smtp, reply, fate):
    smtp.data_reply = reply
    start(title="Gold rises").sender.send_now()
    assert fate in why() and ("It was in a digest" in why()) == (reply is None)


def test_an_unsubscribe_shows_in_why_and_status(start, why, cli):
    app = start(title="Gold rises")
    set_mailed(app, app.roster.user("ana").id, on=False)
    assert "not mailed: unsubscribed" in cli("status").stdout and "will not be mailed" in why()
    app.sender.send_now()
    set_mailed(app, app.roster.user("ana").id, on=True)
    assert "because you had unsubscribed" in why() and "It was in a digest" not in why()
