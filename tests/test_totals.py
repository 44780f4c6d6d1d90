"""The rules `sum`, `fee` and `reversal`."""

import random
from collections import defaultdict
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest

from qsync_tui.api.pull_calls import Pull
from qsync_tui.basics.errors import UsageError
from qsync_tui.engine.checkup import check_up
from qsync_tui.engine.place import Place
from qsync_tui.grammars.times import DAY, HOUR
from tests.support.api import START
from tests.support.books import Target, books
from tests.support.daily_oracle import CENT, could_be_right
from tests.support.site import FIRST_DAY, findings

DAILY = {"sum": "source", "within": "1d"}
NEXT_DAY = {"at": START + DAY + HOUR}


def round_books(rng, rate):
    """Each store is a case of its own: a few days of round amounts, settled the same day or the next."""
    stores = {}
    for store in range(150):
        sources, documents = stores[store] = [], []
        for day in rng.sample(range(5), rng.randint(1, 3)):
            amounts = [Decimal(rng.choice(("100.00", "100.00", "50.00", "12.50"))) for _ in range(rng.randint(1, 3))]
            sources += [(day, amount) for amount in amounts]
            rounding = rng.choice((ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_DOWN))
            net = [amount - (amount * rate).quantize(CENT, rounding) for amount in amounts]
            slip = rng.choices(("right", "reversed", "lost", "short", "twice", "off"), (20, 2, 1, 1, 1, 1))[0]
            booked = {"reversed": [77, -77, sum(net)], "lost": [], "short": [sum(net[1:])], "twice": [sum(net)] * 2}
            booked["off"] = [sum(net) - Decimal("0.05")]
            documents += [(day + store % 2, Decimal(amount)) for amount in booked.get(slip, [sum(net)]) if amount]
    return stores


def set_up(site, stores, rng, rate):
    sides = [[], []]
    for store, both in stores.items():
        for rows, listed in zip(both, sides, strict=True):
            listed += [(None, str(amount), {"store": store, "at": START + day * DAY + HOUR}) for day, amount in rows]
    rules = [DAILY | {"same": ["store"]}, {"reversal": True, "same": ["store"], "within": "1d"}]
    rules[0] |= {"fee": f"{rate:%}"} if rate else {}
    flows = [(f"K{number}", *row[1:]) for number, row in enumerate(sides[0])]
    books(site, flows, sides[1], match=rules, totals_by=["store"])
    for api in (site.flows, site.docs):
        rng.shuffle(api.rows)
    for strategy in site.config["strategies"].values():
        strategy["paging"]["size"] = 1000
    return {row.get("id") or row["code"]: row["store"] for row in site.flows.rows + site.docs.rows}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.costly
async def test_no_error_is_summed_away_among_round_amounts_in_any_order(site, seed):
    rng, rate = random.Random(seed), Decimal("0.006") * (seed % 2)
    stores = round_books(rng, rate)
    store_of = set_up(site, stores, rng, rate)
    site.clock.time += 9 * DAY
    report = await site.reconcile()
    troubled = {store_of[each["key"]] for each in report["findings"]}
    right = {store for store, rows in stores.items() if could_be_right(*rows, rate, 1)}
    assert stores.keys() - troubled <= right < stores.keys()
    assert len(right - troubled) > 0.95 * len(right)
    assert {bridge["unexplained"] for bridge in report["bridge"] + report["totals_by"]} == {"0.00"}
    money = defaultdict(Decimal)
    for each in report["findings"]:
        money[each["kind"]] += Decimal(each["amount"])
    assert money == {
        line["kind"]: Decimal(line["amount"]) for line in report["bridge"][0]["lines"] if line["kind"] != "fee"
    }

    site.config["database"] = "shuffled.duckdb"
    await site.close()
    set_up(site, stores, rng, rate)
    assert findings(await site.reconcile()) == findings(report)


ROWS = [("A", "10.00"), ("B", "20.00"), ("C", "45.00"), ("E", "7.00")]


@pytest.mark.parametrize(
    ("documents", "rule", "amount", "said"),
    [
        (["62.00"], DAILY, "20.00", "the difference equals B"),
        (["61.62"], DAILY | {"fee": "0.6%"}, "19.89", "the difference equals B"),
        (["30.00"], DAILY, "52.00", "A, B add up to it"),
        (["164.00"], DAILY, "-82.00", "82.00 (10.00 + 20.00 + 45.00 + 7.00) ≠ 164.00"),
    ],
)
async def test_a_total_that_differs_is_one_mismatch_that_says_why(site, documents, rule, amount, said):
    books(site, ROWS, [("", each) for each in documents], match=[rule])
    [finding] = (await site.reconcile())["findings"]
    assert (finding["kind"], finding["amount"], finding["keys"]) == ("mismatch", amount, ["A", "B", "C", "E"])
    assert said in finding["detail"]


async def test_subsets_of_a_day_are_offered_and_not_matched(site):
    books(site, ROWS, [("", "30.00"), ("", "52.00")], match=[DAILY])
    report = await site.reconcile()
    offered = {each["key"]: each["candidates"] for each in report["findings"] if each["kind"] == "no_key"}
    assert (report["matched"], offered) == (0, {"D0": ["A", "B"], "D1": ["C", "E"]})


async def test_the_targets_parts_are_summed_less_each_ones_fee(site):
    books(site, [("A", "23.40")], [("", "12.42"), ("X", "10.83")], match=[DAILY | {"sum": "target", "fee": "0.6%"}])
    report = await site.reconcile()
    assert (report["verdict"], report["bridge"][0]["lines"]) == ("pass", [{"kind": "fee", "rows": 1, "amount": "0.15"}])


async def test_a_row_that_is_twice_in_a_days_total_is_named_alone(site):
    books(site, [("A", "60"), ("B", "40"), ("B", "40"), ("C", "60")], [("", "160")], match=[DAILY])
    [found] = (await site.reconcile())["findings"]
    assert (found["key"], found["cause"], found["detail"]) == ("B", "replayed", "2 rows in the source: B, B")
    assert [(row["id"], row["action"]) for row in found["rows"] if row["action"]] == [("B", "keep"), ("B", "void")]


async def test_a_fee_falls_in_the_range_of_its_document(site):
    books(site, [("A", "1000.00")], [("", "994.00", NEXT_DAY)], match=[DAILY | {"fee": "0.6%"}])
    for span, expected in (
        (FIRST_DAY[0], {"timing": "1000.00"}),
        ((START + DAY, None), {"fee": "6.00", "timing": "-1000.00"}),
    ):
        [bridge] = (await site.reconcile(ranges=[span]))["bridge"]
        assert ({line["kind"]: line["amount"] for line in bridge["lines"]}, bridge["unexplained"]) == (expected, "0.00")


async def test_a_day_that_comes_to_nothing_needs_no_document_with_skip_zero(site):
    books(site, [("A", "5"), ("B", "-5"), ("C", "9", NEXT_DAY)], [("", "9", NEXT_DAY)], match=[DAILY], skip_zero=True)
    assert (await site.reconcile())["verdict"] == "pass"


async def test_a_signed_total_keeps_its_document_and_its_fee(site):
    books(site, [("A", "600.00"), ("B", "400.00")], [("", "994.00", NEXT_DAY)], match=[DAILY | {"fee": "0.6%"}])
    assert (await site.reconcile(ranges=FIRST_DAY, sign_off="May"))["sign_off"]
    site.flows.rows.append({"code": "C", "amount": "1000.00", **NEXT_DAY})
    await site.ask(Pull(ranges=[(START, None)]))
    assert [each[:2] for each in findings(await site.reconcile())] == [("missing", "C")]
    assert "sign_off" not in dict(await site.alerts())


@pytest.mark.parametrize("documents", [["82.00"], ["3.00"], ["3.00", "4.00"]])
async def test_no_member_of_a_day_that_has_a_document_is_delivered(site, documents):
    rows = [{"code": key, "amount": amount, "at": START + DAY} for key, amount in ROWS]
    target = Target(site, rows)
    target.pair["match"] = [DAILY]
    for amount in documents:
        target.enter(ref="", amount=amount, at=START + DAY + HOUR)
    await site.reconcile()
    assert (await target.deliver())["sent"] == []


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"fee": "0.6%"}, "fee needs"),
        (DAILY | {"fee": "0.6"}, "not a percentage"),
        (DAILY | {"reversal": True}, "two rules"),
    ],
)
async def test_a_rule_that_cannot_be_meant_is_an_error(site, rule, said):
    books(site, [], [], match=[rule])
    with pytest.raises(UsageError, match=said):
        await site.reconcile()


async def test_a_rule_that_names_no_column_is_a_config_error_with_its_line(site):
    for name in ("bank", "book"):
        (site.folder / f"{name}.csv").write_text("no,party,amount\n1,Li,5\n")
        site.config["strategies"][name] = {"file": f"{name}.csv", "key": "no", "amount": "amount"}
    sides = {"source": {"strategy": "bank"}, "target": {"strategy": "book"}}
    site.config["reconciliations"] = {"cash": sides | {"match": [{"same": ["partyy"]}]}}
    site.save()
    line = site.path.read_text().splitlines().index("    - same:") + 1
    error = rf"qsync.yaml:{line}: reconciliations.cash.match.0.same.0: .*bank.csv has no column partyy"
    with pytest.raises(UsageError, match=error):
        check_up(Place(site.path), {}, None)
    with pytest.raises(UsageError, match=error):
        await site.ask(Pull(["bank"]))
