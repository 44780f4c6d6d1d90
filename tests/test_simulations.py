"""One seed replays a failure: python -m tests.simulations paging SEED SEED."""

import pytest

from tests.simulations import business, churn, delivery, guards, kills, paging

# A seed that goes wrong without each guard. `python -m tests.simulations guards 1 300` finds them anew.
CATCHING = {
    "a matched key first": 24,
    "the source read again": 4,
    "reading back": 18,
    "reading ahead": 12,
    "look-alikes": 3,
    "grace": 8,
    "unknown outcomes": 4,
    "the journal": 36,
    "sums of money": 1,
    "the time before the history": 6,
    "the confirming read": 56,
    "the totals of a walk": 18,
    "the page before the first": 111,
    "ignored times": 42,
}


async def test_no_faulty_server_or_mistaken_config_gives_a_false_complete(tmp_path):
    outcomes = await paging.run(tmp_path, [*range(1, 201), 1960, 4127, 4554, 6970, 7732, 8136])
    assert set(outcomes) <= {"complete", "gap or failed", "blind spot", "late", "mistaken configs", "walked"}
    assert outcomes["complete"] > 80
    assert outcomes["walked"] > 20


async def test_rows_edited_during_a_pull_end_in_their_last_version(tmp_path):
    assert await churn.run(tmp_path, [6, 20, 27, 38, 48]) == {"right": 5}


async def test_no_row_is_booked_twice_and_each_arrives_or_has_a_way_on(tmp_path):
    outcomes = await delivery.run(tmp_path, [3, 4])
    assert outcomes["never twice"] == 2, outcomes
    assert outcomes["crashes"]


async def test_a_business_gets_no_wrong_answer_and_all_its_missing_rows(tmp_path):
    outcomes = await business.run(tmp_path, [52, 95, 200])
    assert outcomes["right"] == 3, outcomes
    assert not [outcome for outcome in outcomes if outcome.startswith(("HELD", "ASKED"))]


async def test_a_killed_engine_books_each_row_once(tmp_path):
    assert await kills.run(tmp_path, range(1, 4)) == {"kills": 3, "booked once": 16}


@pytest.mark.parametrize("guard", guards.GUARDS)
@pytest.mark.costly
async def test_a_simulation_goes_wrong_without_the_guard(tmp_path, guard):
    assert await guards.first_wrong(tmp_path, guard, [CATCHING[guard]])
