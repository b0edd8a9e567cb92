import pytest

from alertd.delivery import sender

FEED = '<rss version="2.0"><channel><title>Feed</title></channel></rss>'
SOURCES = '[sources.north]\nurl = "north.xml"\n[sources.south]\nurl = "south.xml"\nusers = ["ana"]'


@pytest.fixture
def poll(office, clock, monkeypatch):
    """Polls some hours on. A source is down while its file is missing."""
    monkeypatch.setattr(sender, "OUTAGE_CHECK_SECONDS", 0)
    app = office.start(more=SOURCES)

    def poll(hours):
        clock.now += hours * 3600
        app.poller.poll([app.roster.source("north"), app.roster.source("south")])
        return office.tick()

    return poll


def test_a_digest_names_the_failing_sources_that_its_reader_may_see(office, poll):
    poll(0)
    office.arrive("Gold and tea")
    ana, bo = sorted(poll(3), key=lambda mail: mail.recipients)
    assert all("north, since" in part and "south, since" in part for part in (ana.text, ana.html))
    assert "north, since" in bo.text and "south" not in bo.text + bo.html


def test_a_failure_is_named_without_the_servers_folders(office, poll):
    office.arrive("Gold rises")
    [mail] = poll(0)
    assert "cannot read north.xml: No such file" in mail.text
    assert str(office.app.directory.parent) not in mail.text + mail.html


def test_a_source_that_no_topic_follows_is_not_named(office, poll):
    office.edit(gold='sources = ["wire"]', oil='sources = ["south"]')
    office.arrive("Gold rises")
    [mail] = poll(0)
    assert "south, since" in mail.text and "north" not in mail.text


def test_a_day_with_every_source_down_is_told_once_for_each_outage(office, poll, write_config):
    south = write_config(FEED, "south.xml")
    assert not poll(0) + poll(23)
    [mail] = poll(2)
    assert (mail.recipients, mail.subject) == (("bo@example.org",), "All your sources are down")
    assert "north, since" in mail.text and mail.message["List-Unsubscribe"]
    assert not poll(1) + poll(100)
    north = write_config(FEED, "north.xml")
    assert not poll(1)
    north.unlink()
    south.unlink()
    assert not poll(1)
    assert len(poll(25)) == 2


def test_a_day_in_which_alertd_itself_was_off_is_no_outage(office, poll, clock):
    poll(0)
    clock.now += 3 * 86400
    assert not office.tick()
