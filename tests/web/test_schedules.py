import pytest

from alertd.web.schedules import ScheduleFields


@pytest.mark.parametrize(
    ("typed", "times"),
    [("8", "08:00"), ("8.15", "08:15"), ("8, 15", "08:00,15:00"), ("8:00,15", "08:00,15:00"), ("5 pm", "17:00")],
)
def test_times_are_read_as_people_type_them(typed, times):
    assert ScheduleFields("daily", at=typed).text() == f"daily {times}"


@pytest.mark.parametrize(
    ("typed", "offer"), [("8,15", "08:15, or 08:00, 15:00"), ("8 15", "08:15"), ("17,30", "17:30$")]
)
def test_what_may_be_one_time_or_two_is_asked_about(typed, offer):
    with pytest.raises(ValueError, match=f"write {offer}"):
        ScheduleFields("daily", at=typed).text()


@pytest.mark.parametrize("typed", ["25:00", "8:60", "morning", "monday 8:00", "daily", ","])
def test_a_wrong_time_is_answered_in_the_forms_terms(typed):
    with pytest.raises(ValueError, match=f"^“{typed}” is not a time of day; write one such as 08:00"):
        ScheduleFields("days", at=typed).text()


def test_a_monthly_schedule_goes_through_the_form_and_back(site, ana):
    page = ana.get("/settings").press("Save", how="monthly", dates="15th, last", at="7.30")
    assert site.app.roster.user("ana").digest == "monthly 15,31 07:30"
    assert page.press("Save", timezone="Europe/Sarajevo").status == 200
    assert site.app.roster.user("ana").digest == "monthly 15,31 07:30"
    assert "“32” is not a day of the month" in ana.get("/settings").press("Save", dates="32").text
