"""One seed replays a failure: python -m tests.simulations paging SEED SEED."""

from qsync_tui.deliver import runner
from qsync_tui.pull import judge
from tests.simulations import delivery, paging


async def test_no_combination_of_paging_faults_gives_a_false_complete(tmp_path):
    outcomes = await paging.run(tmp_path, range(1, 301))
    assert set(outcomes) <= {"complete", "gap or failed", "blind spot"}
    assert outcomes["complete"] > 150


async def test_the_paging_simulation_catches_a_missing_confirming_read(tmp_path, monkeypatch):
    monkeypatch.setattr(judge, "proves_itself", lambda read, trust_counts: not judge.doubt(read))
    outcomes = await paging.run(tmp_path, range(1, 101))
    assert any(outcome.startswith("FALSE COMPLETE") for outcome in outcomes)


async def test_every_row_is_delivered_exactly_once(tmp_path):
    outcomes = await delivery.run(tmp_path, range(1, 21))
    assert outcomes["exactly once"] == 20, outcomes
    assert outcomes["crashes"] > 5


async def test_the_delivery_simulation_catches_a_resend_before_grace(tmp_path, monkeypatch):
    policy = runner.Policy
    monkeypatch.setattr(runner, "Policy", lambda grace, *rest: policy(0, *rest))
    assert any(outcome.startswith("WRONG") for outcome in await delivery.run(tmp_path, range(1, 7)))
