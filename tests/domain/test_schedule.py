from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.domain.schedule import Schedule, parse_schedule

WORKDAYS = "mon,tue,wed,thu,fri"
ZONES = ["UTC", "Europe/Sarajevo", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Apia"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Instant ", "instant"),
        ("As-it-happens", "instant"),
        ("every hour", "hourly"),
        ("every 6h", "daily 02:00,08:00,14:00,20:00"),
        ("daily", "daily 08:00"),
        ("once a day", "daily 08:00"),
        ("7:15", "daily 07:15"),
        ("Every day at 8.30 PM.", "daily 20:30"),
        ("daily 12am", "daily 00:00"),
        ("daily 12 p.m.", "daily 12:00"),
        ("daily at noon", "daily 12:00"),
        ("daily 24:00", "daily 00:00"),
        ("daily 8h30", "daily 08:30"),
        ("daily@08:00:00", "daily 08:00"),
        ("daily 18:00, 08:00", "daily 08:00,18:00"),
        ("\ufeffdaily\u00a0０８：００", "daily 08:00"),
        ("weekly", "mon 08:00"),
        ("weekly on Friday, 17:00", "fri 17:00"),
        ("Mon, Thu 7:30", "mon,thu 07:30"),
        ("Tues. & Thurs. 9am", "tue,thu 09:00"),
        ("7:30 on Mondays and Thursdays", "mon,thu 07:30"),
        ("mon 07:30, thu 07:30", "mon,thu 07:30"),
        ("weekdays 0730", f"{WORKDAYS} 07:30"),
        ("Monday to Friday 9", f"{WORKDAYS} 09:00"),
        ("monthly", "monthly 1 08:00"),
        ("Monthly 1 08:00", "monthly 1 08:00"),
        ("monthly 9:30", "monthly 1 09:30"),
        ("monthly 15, 1 at 9", "monthly 1,15 09:00"),
        ("monthly 15 8 pm", "monthly 15 20:00"),
        ("monthly 3. 0730", "monthly 3 07:30"),
        ("once a month, on the 2nd at 8.30am", "monthly 2 08:30"),
        ("1st of every month", "monthly 1 08:00"),
        ("last day of the month 17:00", "monthly 31 17:00"),
        ("fri – mon 09:00", "mon,fri,sat,sun 09:00"),
    ],
)
def test_a_schedule_is_read_as_people_type_it(typed, meant):
    assert str(parse_schedule(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("", "no day or time"),
        ("yearly", "'yearly' is no day"),
        ("monthly 32", "no month has a day 32"),
        ("monthly 1 8", "write a time as 08:00"),
        ("monthly 1 25:00", "no such time"),
        ("first monday of the month", "'monday' is no day of the month"),
        ("every 2 months", "only hours"),
        ("daily 25:00", "no such time"),
        ("daily 13pm", "no such time"),
        ("daily 08:60", "no day or time"),
        ("daily 8.5", "no day or time"),
        ("daily 8-17", "no day or time"),
        ("daily 08:00 UTC", "'utc' is no day"),
        ("t 08:00", "'t' is no day"),
        ("every 2 days", "only hours"),
        ("every 5 hours", "divide a day"),
        ("3 weekly", "only hours"),
        ("mon 08:00, thu 17:00", "same times"),
        ("0 8 * * 1", "only hours"),
        ("mon," * 1000, "at most 300"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_schedule_is_refused_with_the_cause_and_examples(typed, problem):
    with pytest.raises(ValueError, match=f'{problem}.*"daily 08:00"'):
        parse_schedule(typed)


PIECES = [*"0128:.,- h²٣", "08:00", "24", "am", "pm", "mon", "friday", "daily", "weekly", "every ", " to ", "hours"]


@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_refused_or_gives_a_schedule_that_reads_back_and_falls_due(text):
    try:
        schedule = parse_schedule(text)
    except ValueError as error:
        assert "is not a schedule" in str(error)
    else:
        assert parse_schedule(str(schedule)) == schedule
        assert schedule.kind == "instant" or 0 < schedule.next_after(1e9, "UTC") - 1e9 <= 7 * 86400


@given(st.times(), st.sampled_from(ZONES), st.integers(2020, 2040), st.sets(st.integers(0, 6), min_size=1))
def test_a_year_has_one_slot_for_each_chosen_day_in_any_zone(at, zone, year, days):
    schedule = Schedule("days", tuple(sorted(days)), (time(at.hour, at.minute),))
    start = datetime(year, 1, 1, tzinfo=ZoneInfo(zone)).timestamp() - 1
    slots = [start]
    for _ in range(52 * len(days)):
        slots.append(schedule.next_after(slots[-1], zone))
    assert slots[-1] <= start + 364 * 86400 < schedule.next_after(slots[-1], zone)


def test_hourly_means_the_top_of_the_users_own_hour():
    now = datetime(2026, 1, 1, 10, 20, tzinfo=UTC).timestamp()
    assert parse_schedule("hourly").next_after(now, "Asia/Kolkata") == now + 600
    assert parse_schedule("hourly").next_after(now + 600, "Asia/Kolkata") == now + 4200


def test_a_monthly_day_that_a_month_lacks_falls_on_its_last():
    schedule, now, slots = parse_schedule("monthly 30,31 08:00"), datetime(2028, 1, 30, 9, tzinfo=UTC).timestamp(), []
    for _ in range(5):
        now = schedule.next_after(now, "Europe/Sarajevo")
        slots.append(f"{datetime.fromtimestamp(now, UTC):%d %b %H}")
    assert slots == ["31 Jan 07", "29 Feb 07", "30 Mar 06", "31 Mar 06", "30 Apr 06"]
