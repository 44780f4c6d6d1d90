"""A group is judged by its members, and advice by its result."""

import csv

import pytest

from qsync_tui.api.reconciliation_calls import AcceptDoubt, Choice, Export, Pair, Reconcile
from qsync_tui.basics.errors import UsageError
from tests.support.books import books
from tests.support.site import findings

LISTS, PARTS = {"key_separator": ","}, {"many": "target"}
USD, CNY = {"ccy": "USD"}, {"ccy": "CNY"}


@pytest.mark.parametrize(
    ("flows", "documents", "side", "settings", "expected"),
    [
        ([("A", "1"), ("B", "2")], [("A,B", "3")], LISTS, {}, []),
        ([("A", "1"), ("B", "2")], [("A,B,Z", "3")], LISTS, {}, [("mismatch", "unknown_key")]),
        ([("A", "9.1"), ("B", "0.02")], [("A,B", "9.1")], LISTS, {"tolerance": "0.05"}, [("mismatch", "value")]),
        ([("A", "3", CNY)], [("A", "1", CNY), ("A", "2", CNY)], {"currency": "ccy"}, PARTS, []),
        ([("A", "3", CNY)], [("A", "1", CNY), ("A", "2", USD)], {"currency": "ccy"}, PARTS, [("mismatch", "currency")]),
        ([("A", "100")], [("A", "100"), ("A", "-100"), ("A", "100")], {}, {}, []),
        ([("A", "100")], [("A", "90"), ("A", "-90"), ("A", "100")], {}, {}, []),
        ([("A", "100")], [("A", "100"), ("A", "-100")], {}, {}, [("mismatch", "value")]),
    ],
)
@pytest.mark.costly
async def test_only_members_that_agree_pass(site, flows, documents, side, settings, expected):
    books(site, flows, documents, side, **settings)
    report = await site.reconcile()
    assert sorted({(kind, cause) for kind, _, cause in findings(report)}) == expected
    assert report["verdict"] == ("fail" if expected else "pass")


@pytest.mark.parametrize(
    ("amounts", "advice"),
    [
        (["100", "100"], ["keep", "void"]),
        (["100", "-100", "100"], []),
        (["100", "100", "-60"], ["keep", "review", "review"]),
    ],
)
async def test_the_void_list_never_takes_the_books_further_off(site, amounts, advice):
    books(site, [("A", "100")], [("A", each) for each in amounts])
    assert await advice_on(site) == advice


async def test_two_summary_vouchers_with_one_label_and_one_amount_are_not_voided(site):
    books(site, [("A", "10"), ("B", "20"), ("C", "5"), ("D", "25")], [("汇总", "30"), ("汇总", "30")])
    assert await advice_on(site) == ["review", "review"]


async def advice_on(site):
    await site.reconcile(exports=[Export(".csv", void_list=True)])
    return sorted(line["action"] for line in csv.DictReader(site.files[0].read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("wheres", "row", "document", "expected"),
    [
        (["source"], "S2", "S2", []),
        (["target"], "S2", "S2", []),
        (["source", "target"], "S2", "S1", [("extra", "B", "out_of_scope")]),
        (["source", "target"], "S1", "S2", [("missing", "B", "out_of_scope")]),
    ],
)
async def test_a_pair_is_never_half_in_scope(site, wheres, row, document, expected):
    inside = ("A", "1", {"store": "S1"})
    pair = books(site, [inside, ("B", "2", {"store": row})], [inside, ("B", "2", {"store": document})])
    for role in wheres:
        pair[role]["where"] = {"store": "S1"}
    report = await site.reconcile()
    assert (findings(report), report["doubts"]) == (expected, [])


async def test_a_row_that_is_out_of_scope_competes_for_a_keyless_document(site):
    pair = books(
        site, [("A", "5", {"store": "S1"}), ("B", "5", {"store": "S2"})], [("", "5")], match=[{"within": "1d"}]
    )
    pair["source"]["where"] = {"store": "S1"}
    assert ("missing", "A", "ambiguous") in findings(await site.reconcile())


async def test_a_quantity_that_each_part_repeats_is_no_pass(site):
    pair = books(site, [("A", "3", {"n": 5})], [("A", "1", {"n": 5}), ("A", "2", {"n": 5})], **PARTS)
    pair["compare"] = [{"source": "n", "target": "n", "as": "decimal"}]
    assert (await site.reconcile())["doubt_codes"] == ["same_in_parts"]


async def test_a_fee_stands_beside_a_booking_of_any_shape(site):
    receipt, flows = {"type": "receipt"}, [("A", "10"), ("B", "20"), ("C", "30"), ("D", "40")]
    fees = [(key, "0.06", {"type": "fee"}) for key, _ in flows]
    bookings = [("A,B", "30", receipt), ("", "30", receipt), ("D", "40", receipt)]
    pair = books(site, flows, fees + bookings, LISTS, match=[{"within": "1d"}])
    pair["target"]["where"] = receipt
    report = await site.reconcile()
    assert (report["verdict"], report["matched_by_rule"]) == ("pass", 1)


async def test_the_word_on_refund_vouchers_covers_the_next(site):
    receipt, refund = {"type": "receipt"}, {"type": "refund"}
    pair = books(site, [("A", "9"), ("B", "7")], [("A", "9", receipt), ("B", "7", receipt), ("A", "-9", refund)])
    pair["target"]["where"] = receipt
    assert (await site.reconcile())["doubt_codes"] == ["second_document"]
    await site.ask(AcceptDoubt("fund", "second_document", "refunds have their own book"))
    site.docs.rows.append(site.docs.rows[-1] | {"id": "next", "ref": "B", "amount": "-7"})
    assert (await site.reconcile(reread=True))["verdict"] == "pass"


async def test_a_pair_by_hand_takes_every_id_and_must_add_up(site):
    books(site, [("A", "3"), ("B", "4")], [("", "1"), ("", "2"), ("", "5")])
    await site.reconcile()
    await site.ask(Pair("fund", ["A"], ["D0", "D1"], "in two parts"))
    await site.ask(Pair("fund", ["B"], ["D2"], "mistyped"))
    assert findings(await site.reconcile()) == [("mismatch", "B", "value")]


async def test_an_amount_on_one_side_and_a_filter_with_no_field_are_errors(site):
    pair = books(site, [("A", "3")], [])
    await site.reconcile()
    with pytest.raises(UsageError, match="row"):
        await site.ask(Reconcile("fund", choice=Choice("row.:x")))
    del pair["target"]["amount"]
    with pytest.raises(UsageError, match="amount"):
        await site.reconcile()
