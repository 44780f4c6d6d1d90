"""Longer runs: python -m tests.simulations month 1 30."""

from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.simulations import month
from tests.support.api import START


async def test_each_incident_of_a_day_opens_one_alert_and_clears_it(tmp_path):
    day = Span(START + 9 * HOUR + 15 * MINUTE, START + DAY + 8 * HOUR + 10 * MINUTE)
    night = Span(START + 11 * HOUR + 25 * MINUTE, START + DAY + 8 * HOUR)
    assert (await month.simulate(tmp_path, day, [START], skip=night))["alerts"] == 4


async def test_a_quiet_night_raises_no_alert(tmp_path):
    night = Span(START + DAY - 10 * MINUTE, START + DAY + 7 * HOUR + 15 * MINUTE)
    assert (await month.simulate(tmp_path, night, []))["alerts"] == 0
