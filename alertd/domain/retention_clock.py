"""Keeps the time by which retention goes. It follows the wall clock, but does not count a jump as time passed."""

from typing import NamedTuple

HOUR, DAY = 3600, 86400
PROBATION_SECONDS = 7 * DAY  # for which the wall clock must run on after a jump, before the jump is made up
CATCH_UP_RATE = 4


class RetentionClock(NamedTuple):
    time: float  # all of this is known to have passed
    wall: float  # what the wall clock said at the last look
    last_step: float = 0  # between the last two looks
    behind_for: float = 0  # how long it has run since it fell behind the wall clock

    def at(self, wall: float, keep: float) -> "RetentionClock":
        """Gives the clock after another look at the wall. A jump and a downtime look alike, so both are doubted."""
        step = max(0, wall - self.wall)
        # From cron, alertd may run as seldom as once a week, but then it does so regularly.
        longest = max(min(max(keep / 4, 2 * HOUR), 2 * DAY), min(1.5 * self.last_step, 8 * DAY))
        passed = step if step <= longest else 0
        behind_for = self.behind_for + passed if step < PROBATION_SECONDS or passed else 0
        rate = CATCH_UP_RATE if self.behind_for >= min(PROBATION_SECONDS, keep) else 1
        time = max(self.time, min(wall, self.time + rate * passed))
        return RetentionClock(time, wall, step, behind_for if time < wall else 0)
