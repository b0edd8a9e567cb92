"""Retention under a clock that jumps, and a config that is cut off."""

import pytest

from alertd import Item
from alertd.app.retention import apply_retention
from alertd.store import items

DAY = 86400
CONFIG = '[sources.wire]\n[users.ana]\nemail = "ana@example.org"\n'


@pytest.fixture
def live(open_app, clock):
    """Runs alertd for so many days, with a new item and a pruning at each step. Gives how many items are left."""

    def run(days, step=1, more=""):
        app = open_app(CONFIG + more)
        for _ in range(max(1, round(days / step))):
            clock(min(days, step) * DAY)
            app.ingest([Item(url=f"https://a.example/{items.next_id(app.db)}")], "wire")
            apply_retention(app)
        return items.count(app.db)

    return run


@pytest.mark.parametrize("jump", [3, 30, 365])
def test_a_clock_that_jumps_ahead_and_back_deletes_nothing(live, clock, jump):
    assert live(89) == 89
    clock(jump * DAY)
    assert [live(0), live(1 / 24), live(1 / 24)] == [90, 91, 92]
    clock(-jump * DAY)
    assert live(0) == 93
    assert 90 <= live(100) <= 94  # The three that were dated ahead stay for longer.


def test_the_first_pruning_ever_is_not_misled_either(open_app, live, clock):
    open_app(CONFIG).ingest([Item(url="https://a.example/first")], "wire")
    clock(365 * DAY)
    assert live(0) == 2


def test_items_that_came_while_the_clock_was_set_back_stay(live, clock):
    live(10)
    clock(-3650 * DAY)
    assert live(2) == 12
    clock(3650 * DAY)
    assert live(30) == 42


def test_after_a_long_downtime_the_store_returns_to_its_size(live, clock):
    live(50)
    clock(200 * DAY)
    assert live(5) == 55
    assert live(120) in (90, 91)


@pytest.mark.parametrize(("step", "keep", "most"), [(7, "90d", 14), (1, "3d", 4)])
def test_seldom_runs_from_cron_prune_too(live, step, keep, most):
    assert live(40 * step, step, f'[storage]\nkeep = "{keep}"') <= most


def test_a_config_that_loses_a_long_keep_for_a_while_deletes_nothing(live):
    assert live(120, more='[storage]\nkeep = "1y"') == 120
    assert live(1 / 24) == 121
    assert live(2) < 95
