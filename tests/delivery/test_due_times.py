import pytest

from alertd.delivery import first_polls
from alertd.delivery.overview import next_digest, waiting_alerts
from tests.support.feed_server import FeedServer, entry, rss


@pytest.fixture
def morning(office, clock):
    """An hour before Ana's daily digest, with an alert waiting."""
    clock.set("2026-01-12T07:00+01:00")
    office.start(digest="daily 08:00")
    office.arrive("Gold rises")
    assert not office.tick()
    return office


def mails_at(office, clock, *moments):
    """How many mails go out at each moment, with a new alert waiting each time."""
    counts = []
    for moment in moments:
        clock.set(moment)
        office.arrive(f"Gold at {moment}")
        counts.append(len(office.tick()))
    return counts


def test_a_daily_digest_goes_at_its_hour_in_the_users_zone_and_once(morning, clock):
    assert next_digest(morning.app, morning.subscription("gold")).isoformat() == "2026-01-12T08:00:00+01:00"
    assert waiting_alerts(morning.app) == {morning.topic("gold").id: 1}
    moments = "2026-01-12T06:59:59Z", "2026-01-12T07:00Z", "2026-01-12T07:00:02Z", "2026-01-13T07:00Z"
    assert mails_at(morning, clock, *moments) == [0, 1, 0, 1]


@pytest.mark.parametrize("back", ["2026-01-12T09:00+01:00", "2026-01-20T09:00+01:00"])
def test_being_down_over_one_slot_or_many_gives_exactly_one_digest(morning, clock, back):
    clock.set(back)
    morning.start()
    assert mails_at(morning, clock, back, back) == [1, 0]
    morning.start()
    assert not morning.tick()


def test_the_first_slot_is_kept_though_no_tick_ran_before_it(office, clock):
    clock.set("2026-01-12T07:00+01:00")
    office.start(digest="daily 08:00")
    assert mails_at(office, clock, "2026-01-12T09:00+01:00") == [1]


@pytest.mark.parametrize("night", ["2026-03-28T23:00Z", "2026-10-24T23:00Z"])
def test_half_past_two_comes_once_on_the_nights_that_clocks_change(office, clock, night):
    clock.set(night)
    office.start(digest="daily 02:30")
    for step in range(16):
        office.arrive(f"Gold {step}")
        office.tick()
        clock.now += 900
    assert len(office.smtp.mails) == 1


@pytest.mark.parametrize("back_to", ["07:50", "03:00"])
def test_a_clock_put_back_does_not_repeat_a_slot(morning, clock, back_to):
    moments = (f"2026-01-{moment}+01:00" for moment in ["12T08:00", f"12T{back_to}", "12T08:00", "13T08:00"])
    assert mails_at(morning, clock, *moments) == [1, 0, 0, 1]


def test_a_clock_that_ran_years_ahead_does_not_stop_digests(morning, clock):
    moments = "2031-06-01T12:00Z", "2026-01-12T12:00Z", "2026-01-13T07:00Z"
    assert mails_at(morning, clock, *moments) == [1, 0, 1]


def test_moving_the_digest_to_a_later_hour_moves_todays(morning, clock):
    morning.edit(digest="daily 10:00")
    assert mails_at(morning, clock, "2026-01-12T07:01+01:00", "2026-01-12T08:00+01:00", "2026-01-12T09:00Z") == [
        0,
        0,
        1,
    ]


def test_moving_the_digest_to_an_hour_that_has_passed_does_not_skip_today(morning, clock):
    morning.edit(digest="daily 06:00")
    assert mails_at(morning, clock, "2026-01-12T07:01+01:00", "2026-01-12T08:00+01:00", "2026-01-13T05:00Z") == [
        1,
        0,
        1,
    ]


def test_an_edit_after_todays_digest_does_not_double_it(morning, clock):
    assert mails_at(morning, clock, "2026-01-12T08:00+01:00", "2026-01-12T12:00+01:00") == [1, 0]
    morning.edit(digest="daily 09:00")
    assert not morning.tick()


def test_a_digest_that_is_owed_survives_an_edit_made_while_down(morning, clock):
    clock.set("2026-01-12T09:00+01:00")
    morning.start(digest="fri 08:00")
    assert len(morning.tick()) == 1


def test_changing_to_instant_sends_what_waits(morning):
    morning.edit(digest="instant")
    assert len(morning.tick()) == 1


def test_topics_keep_their_own_schedules_and_share_a_mail_when_due_together(morning, clock):
    morning.edit(oil='digest = "tue 08:00"')
    morning.arrive("Crude oil falls")
    assert not morning.tick()
    assert mails_at(morning, clock, "2026-01-12T08:00+01:00", "2026-01-13T08:00+01:00") == [1, 1]
    monday, tuesday = morning.smtp.mails
    assert "Crude oil" not in monday.text
    assert "Crude oil" in tuesday.text and "Gold at" in tuesday.text


def test_sending_by_hand_leaves_the_schedule_alone(morning, clock):
    assert len(morning.app.sender.send_now().delivered) == 1
    assert mails_at(morning, clock, "2026-01-12T08:00+01:00") == [1]


def test_an_instant_alert_from_another_process_goes_with_the_next_tick(office):
    daemon = office.start()
    assert not daemon.sender.send_due().delivered
    office.start()
    office.arrive("Gold rises")
    assert len(daemon.sender.send_due().delivered) == 1


def test_a_question_for_an_instant_topic_waits_a_day_for_an_alert_to_go_with(office, clock):
    office.start()
    office.tick()
    office.decide("Gold leaf, perhaps", "ask")
    clock.now += 86000
    assert not office.tick()
    clock.now += 400
    [mail] = office.tick()
    assert mail.subject == "gold: is this relevant? Gold leaf, perhaps"


def test_an_idle_tick_writes_nothing(morning):
    before = morning.app.db.value("PRAGMA data_version")
    morning.tick()
    assert morning.app.db.value("PRAGMA data_version") == before


def test_adding_a_slot_and_taking_it_away_again_sends_no_second_digest(morning, clock):
    assert mails_at(morning, clock, "2026-01-12T08:00+01:00") == [1]
    for digest in ("daily 08:00, 18:00", "daily 08:00", "daily 20:00", "daily 07:00"):
        morning.edit(digest=digest)
        assert mails_at(morning, clock, "2026-01-12T12:00+01:00") == [0]
    assert mails_at(morning, clock, "2026-01-13T07:00+01:00") == [1]


def test_a_monthly_digest_goes_once_a_month(morning, clock):
    morning.edit(digest="monthly 1 08:00")
    morning.tick()
    moments = "01-31T12:00", "02-01T08:00", "02-02T08:00", "02-28T08:00", "03-01T08:00"
    assert mails_at(morning, clock, *(f"2026-{moment}+01:00" for moment in moments)) == [0, 1, 0, 0, 1]


@pytest.fixture
def feed(office, clock):
    """A feed that is polled on Sunday. Then alertd is down, while the feed gains 20 matches."""
    with FeedServer() as server:
        clock.set("2026-01-11T12:00+01:00")
        office.start(digest="mon 08:00", more=f'[sources.feed]\nurl = "{server.serve("/feed", rss())}"')
        office.app.poller.poll_due()
        office.tick()
        server.news = rss(*(entry(f"Gold {n}", link=f"https://a.example/{n}") for n in range(20)))
        server.serve("/feed", server.news)
        yield server


@pytest.mark.parametrize("back", ["2026-01-12T07:59:59+01:00", "2026-01-12T09:00+01:00", "2026-01-15T09:00+01:00"])
def test_a_slot_that_came_while_down_waits_for_the_first_polls(office, clock, feed, back):
    clock.set(back)
    office.start()
    clock.now += 2
    office.arrive("Gold from before")
    assert not office.tick()
    office.app.poller.poll_due()
    [mail] = office.tick()
    assert len(mail.vote_links("yes")) == 21


def test_the_wait_for_first_polls_is_bounded_and_holds_up_no_instant_topic(office, clock, feed):
    clock.set("2026-01-12T09:00+01:00")
    office.start()
    office.arrive("Gold rises", "Tea falls")
    assert [mail.subject for mail in office.tick()] == ["tea: Tea falls"]
    clock.now += first_polls.POLL_SECONDS
    assert [mail.subject for mail in office.tick()] == ["gold: Gold rises"]


def test_a_missed_slot_with_nothing_to_send_outlasts_a_first_poll_that_fails(office, clock, feed):
    clock.set("2026-01-12T09:00+01:00")
    feed.routes.clear()
    office.start().poller.poll_due()
    assert not office.tick()
    clock.now += 3700
    assert not office.tick()
    feed.serve("/feed", feed.news)
    office.app.poller.poll_due()
    assert len(office.tick()) == 1


def test_a_slot_on_time_does_not_wait_for_a_poll_that_is_just_due(office, clock, feed):
    clock.set("2026-01-12T07:00+01:00")
    office.app.poller.poll_due()
    clock.set("2026-01-12T08:00:01+01:00")
    assert len(office.tick()) == 1


def test_a_run_from_cron_serves_a_missed_slot_although_a_source_is_due_again(office, clock, feed, cli):
    def slow(exchange):
        clock.now += 120
        exchange.answer(feed.news)

    clock.set("2026-01-12T09:00+01:00")
    quick = f'[sources.quick]\nurl = "{feed.serve("/quick", rss())}"\nevery = "1m"\n'
    office.start(more=quick + office.parts["more"]).poller.poll([office.app.roster.source("quick")])
    feed.route("/feed", slow)
    cli("run", "--once")
    [mail] = office.smtp.mails
    assert len(mail.vote_links("yes")) == 20
