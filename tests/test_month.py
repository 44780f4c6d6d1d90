"""Longer runs: python -m tests.simulations month 1 30."""

from qsync_tui.spans import Span
from qsync_tui.times import DAY, HOUR
from tests.simulations import month
from tests.support.api import START


async def test_each_incident_of_a_day_opens_one_alert_and_clears_it(tmp_path):
    day = Span(START + 8 * HOUR, START + DAY + 8 * HOUR + HOUR // 2)
    night = Span(START + 12 * HOUR, START + DAY + 8 * HOUR)
    assert (await month.simulate(tmp_path, day, [START], skip=night))["alerts"] == 4


async def test_a_quiet_night_raises_no_alert(tmp_path):
    night = Span(START + 22 * HOUR, START + DAY + 7 * HOUR + HOUR // 2)
    assert (await month.simulate(tmp_path, night, []))["alerts"] == 0
