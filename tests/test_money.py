"""Amounts, the bridge, shapes, notes and sign-off on stored rows. `test_judge.py` checks the rules on random books."""

import io
from decimal import Decimal

import openpyxl
import pytest

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Accept, Choice, Export, Map, Note, Pair, Reconcile
from qsync_tui.api.story_calls import Explain
from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars.times import DAY, HOUR
from tests.support.api import START
from tests.support.books import books
from tests.support.site import FIRST_DAY, findings


def lines(bridge):
    assert Decimal(bridge["source"]) - sum(Decimal(line["amount"]) for line in bridge["lines"]) == Decimal(
        bridge["target"]
    )
    assert bridge["unexplained"] == "0.00"
    return {line["kind"]: line["amount"] for line in bridge["lines"]}


async def test_the_bridge_ties_out_by_currency_and_store_and_each_line_opens_to_its_rows(site):
    cny, usd, other = {"ccy": "CNY", "store": "S1"}, {"ccy": "USD", "store": "S1"}, {"ccy": "CNY", "store": "S2"}
    flows = [("A", "10", cny), ("B", "20.004", cny), ("C", "30", other), ("D", "5", usd), ("E", "7", cny)]
    documents = [
        ("A", "10", cny),
        ("A", "10", cny),
        ("B", "20", cny),
        ("D", "6", usd),
        ("E", "7", cny | {"at": START + DAY}),
    ]
    books(site, flows, documents, {"currency": "ccy"}, tolerance="0.01", totals_by=["store"])
    report = await site.reconcile(ranges=FIRST_DAY, exports=[Export(".xlsx")])
    assert {each["currency"]: lines(each) for each in report["bridge"]} == {
        "CNY": {"missing": "30.00", "duplicate": "-10.00", "tolerance": "0.004", "timing": "7.00"},
        "USD": {"mismatch": "-1.00"},
    }
    assert [lines(each) for each in report["totals_by"] if each["value"] == "S2"] == [{"missing": "30.00"}]
    assert {each["key"]: each["amount"] for each in report["findings"]} == {"C": "30.00", "A": "-10.00", "D": "-1.00"}
    page = openpyxl.load_workbook(io.BytesIO(site.files[0].read_bytes())).worksheets[0]
    assert {67.004, -30} <= {cell for row in page.values for cell in row}
    for kind, key in (("tolerance", "B"), ("timing", "E")):
        opened = await site.ask(Reconcile("fund", FIRST_DAY[0], choice=Choice(f"kind:{kind}")))
        assert [each.key for each in opened.findings] == [key]


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        ("12.34", "1234", "scale"),
        ("2000000000000000001", "100", "value"),
        ("12.34", "-12.34", "sign"),
        ("12.345", "12.35", "rounding"),
        ("12.34", "17.00", "value"),
        ("0", "", "unreadable"),
        ("待定", "待定", "unreadable"),
        ("1e40", "1e40", "unreadable"),
        ("$5.00", "¥5.00", "currency"),
    ],
)
async def test_why_two_amounts_differ(site, ours, theirs, cause):
    books(site, [("A", ours), ("B", "1")], [("A", theirs), ("B", "1")])
    assert findings(await site.reconcile()) == [("mismatch", "A", cause)]


async def test_a_computed_field_is_exact_and_follows_the_config_with_no_new_pull(site):
    flows = [("A", "0.10", {"way": "付", "memo": "x no:AB y"}), ("B", "n/a", {"way": "收", "memo": "no:CD"})]
    pair = books(site, flows, [("AB", "-0.30"), ("CD", "0")])
    fields = {
        "signed": "{{ amount|decimal * (-1 if way == '付' else 1) }}",
        "number": "{{ memo|extract('no:([A-Z]+)') }}",
    }
    site.config["strategies"]["flows"]["fields"] = fields
    pair["source"] |= {"key": "number", "amount": "signed"}
    assert findings(await site.reconcile()) == [("mismatch", "AB", "value"), ("mismatch", "CD", "unreadable")]
    site.flows.asked.clear()
    fields["signed"] = fields["signed"].replace("-1", "-3")
    assert (findings(await site.reconcile(pull=False)), site.flows.asked) == ([("mismatch", "CD", "unreadable")], [])


@pytest.mark.parametrize(
    ("documents", "cause", "cure"),
    [
        ([("A", "4"), ("A", "6"), ("B", "25")], "split", lambda pair: pair.update(many="target")),
        ([("A,B", "35")], "merged", lambda pair: pair["target"].update(key_separator=",")),
        ([("", "10"), ("B", "25")], "likely_present", lambda pair: pair.update(match={"within": "2d"})),
    ],
)
async def test_another_shape_is_named_and_a_setting_matches_it(site, documents, cause, cure):
    pair = books(site, [("A", "10"), ("B", "25"), ("C", "1")], [*documents, ("C", "1")])
    assert cause in [each["cause"] for each in (await site.reconcile())["groups"]]
    cure(pair)
    report = await site.reconcile(pull=False)
    assert (report["verdict"], report["matched"], lines(report["bridge"][0])) == ("pass", 3, {})


async def test_a_choice_that_is_not_forced_is_left_to_a_pair_by_hand(site):
    books(site, [("A", "100"), ("B", "100"), ("C", "1")], [("", "100"), ("C", "1")], match={"within": "1d"})
    before = await site.reconcile()
    assert [(each["cause"], each["candidates"]) for each in before["findings"] if each["key"] == "A"] == [
        ("ambiguous", ["D0"])
    ]
    await site.ask(Pair("fund", ["A"], ["D0"], "回单已核"))
    assert findings(await site.reconcile(pull=False)) == [("missing", "B", "unknown")]
    assert "回单已核" in str(await site.call(Explain("A")))
    for key, id in (("B", "D0"), ("B", "D9"), ("Z", "D1")):
        with pytest.raises(UsageError, match=f"{id}|{key}"):
            await site.ask(Pair("fund", [key], [id], "no"))
    await site.ask(Pair("fund", ["A"], undo=True))
    assert findings(await site.reconcile(pull=False)) == findings(before)
    assert await site.sql("select action from audit order by action") == [["pair"], ["unpair"]]


@pytest.mark.parametrize("rule", [{"within": "1h"}, {"sum": "source", "within": "0d"}])
@pytest.mark.parametrize("side", ["flows", "docs"])
@pytest.mark.costly
async def test_a_row_that_is_only_touched_keeps_the_partner_that_a_rule_gave_it(site, rule, side):
    books(site, [("A", "100")], [("", "100")], match=rule)
    assert (await site.reconcile())["verdict"] == "pass"
    site.clock.time += 5 * DAY
    getattr(site, side).rows[0]["at"] = site.clock.time - 2 * HOUR
    assert (await site.reconcile(reread=True))["matched_by_rule"] == 1
    site.flows.rows[0]["amount"] = "101"
    assert (await site.reconcile(reread=True))["verdict"] == "fail"


async def test_a_row_whose_date_was_corrected_finds_its_partner_at_the_new_one(site):
    books(site, [("A", "100")], [("", "100", {"at": START + DAY})], match={"within": "1h"})
    assert (await site.reconcile())["matched_by_rule"] == 0
    site.flows.rows[0]["at"] = START + DAY
    assert (await site.reconcile(reread=True))["matched_by_rule"] == 1


async def test_a_row_that_has_moved_beside_another_is_its_rival(site):
    later = {"at": START + DAY}
    books(site, [("A", "100"), ("B", "100", later)], [("", "100", later)], match={"within": "1h"})
    await site.reconcile()
    site.flows.rows[0] |= later
    assert {cause for *_, cause in findings(await site.reconcile(reread=True))} == {"ambiguous"}


async def test_a_sign_off_needs_a_pass_and_a_later_change_opens_an_alert(site):
    books(site, [("A", "10"), ("B", "5")], [("A", "10")])
    assert (await site.reconcile(ranges=FIRST_DAY, sign_off="五月"))["sign_off"] is None
    site.docs.rows.append({"id": "late", "ref": "B", "amount": "5", "at": START})
    signed = (await site.reconcile(pull=False, ranges=FIRST_DAY, sign_off="五月"))["sign_off"]
    assert await site.sql("select actor, reason, digest from sign_offs") == [["operator", "五月", signed["digest"]]]
    site.flows.rows.append({"code": "NEXT", "amount": "1", "at": START + DAY})
    await site.pull(ranges=[(START, None)])
    assert "sign_off" not in dict(await site.alerts())
    assert (await site.call(Pull()))["notes"] == []
    site.flows.rows[0]["amount"] = site.docs.rows[0]["amount"] = "11"
    report = await site.reconcile(ranges=FIRST_DAY, reread=True)
    assert (report["verdict"], "1 key changed since" in report["notes"][0]) == ("pass", True)
    assert (await site.call(Pull()))["notes"] == report["notes"]
    assert (await site.reconcile(pull=False, ranges=[(START + DAY, None)]))["notes"] == []
    assert "sign_off" in dict(await site.alerts())
    assert await site.sql("select changed_keys from sign_offs") == [[["A"]]]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("kind:missing store:S014 amount>1000", "A"),
        ("amount>1000", "A C"),
        ("amount<0", "C"),
        ("kind:漏单 -store:S014", "D"),
        ("store:S0*,T1 cause!=replayed", "A B D"),
        ('owner:"night shift"', "B"),
        ("银行", "B"),
        ("is:open age>1d day:2026-05-11 key:A", "A"),
    ],
)
@pytest.mark.costly
async def test_filters_and_notes(site, text, keys):
    s014 = {"store": "S014"}
    flows = [("A", "5000", s014), ("B", "20", s014), ("C", "3000", s014), ("D", "9", {"store": "T1"})]
    books(site, flows, [("C", "3000"), ("C", "3000")])
    await site.reconcile()
    await site.ask(Note("fund", Choice(keys=["B"]), "night shift", "已问银行"))
    assert [each["key"] for each in (await site.reconcile(pull=False, choice=Choice(text)))["findings"]] == keys.split()


async def test_a_renamed_reconciliation_keeps_its_acceptances_and_notes(site):
    pair = books(site, [("A", "10"), ("B", "5")], [("A", "10")])
    await site.reconcile()
    await site.ask(Note("fund", Choice(keys=["B"]), "finance"))
    await site.ask(Accept("fund", "test row", Choice("kind:missing")))
    site.config["reconciliations"] = {"cash": pair}
    report = await site.reconcile(name="cash")
    assert (report["verdict"], report["findings"][0]["owner"], lines(report["bridge"][0])) == (
        "pass",
        "finance",
        {"missing": "5.00"},
    )


async def test_a_row_keeps_its_diagnosis_once_its_value_is_mapped(site):
    books(site, [("A", "10", {"type": "收款"}), ("B", "5", {"type": "手续费"})], [("A", "10")])
    site.config["mappings"] = {"types": {"收款": "R"}}
    site.config["strategies"]["flows"]["mapped"] = {"type": "types"}
    assert findings(await site.reconcile()) == [("missing", "B", "unmapped")]
    with pytest.raises(UsageError, match="--replace"):
        await site.ask(Map("types", [("收款", "X"), ("手续费", "F")]))
    await site.ask(Map("types", [("收款", "R"), ("手续费", "F")]))
    assert findings(await site.reconcile(pull=False)) == [("missing", "B", "was_unmapped")]


async def test_accepting_by_a_range_gives_the_verdict_of_what_was_shown(site):
    books(site, [("A", "1"), ("B", "7", {"at": START + DAY})], [("A", "1"), ("OPENING", "5")])
    await site.reconcile()
    done = await site.call(Accept("fund", "opening balance", range=(None, START + DAY)))
    assert (done["count"], done["verdict"], done["open"], done["period"]) == (1, "fail", 1, None)
    await site.reconcile(pull=False, ranges=FIRST_DAY)
    assert (await site.ask(Accept("fund", "", Choice("kind:extra"), undo=True))).count == 1
    await site.reconcile(pull=False, ranges=FIRST_DAY)
    done = await site.call(Accept("fund", "opening balance", Choice("kind:extra")))
    assert (done["verdict"], done["period"][:10]) == ("pass", "2026-05-11")


async def test_a_merged_match_shows_its_parts_and_an_export_the_fields_that_rules_use(site):
    flows = [("A", "10", {"note": "S1"}), ("B", "25", {"note": "S1"}), ("C", "3", {"note": "S2"})]
    books(site, flows, [("A,B", "35")], match={"same": ["note"], "within": "1d"})["target"]["key_separator"] = ","
    await site.reconcile(exports=[Export(".csv")])
    heading, row = (line.split(",") for line in site.files[0].read_text("utf-8-sig").splitlines())
    assert (heading[-2:], row[1], row[-1]) == (["note", "note 1"], "C", "S2")
    [story] = (await site.call(Explain("A")))["stories"]
    assert {each["key"]: Decimal(each["amount"]) for each in story["parts"]} == {"A": 10, "B": 25, "A,B": 35}
    assert story["fields"] == story["near"] == []


async def test_status_says_when_its_verdict_is_older_than_the_rows(site):
    async def outdated():
        return (await site.call(GetStatus()))["reconciliations"][0]["outdated"]

    books(site, [("A", "1")], [("A", "1")])
    await site.reconcile()
    assert not await outdated()
    site.flows.rows[0]["amount"] = "2"
    await site.pull(ranges=FIRST_DAY)
    assert await outdated()


@pytest.mark.parametrize(
    ("documents", "settings", "kinds"),
    [
        ([("A", "99.99"), ("A", "99.99")], {"tolerance": "0.01"}, ["duplicate"]),
        ([("A", "60"), ("A", "40")], {"compare": [{"source": "tax", "target": "tax", "as": "sum"}]}, ["mismatch"]),
        ([("A", "60"), ("A", "40")], {"compare": [{"source": "tax", "target": "tax", "as": "decimal"}]}, []),
    ],
)
async def test_parts_that_each_repeat_the_whole(site, documents, settings, kinds):
    books(site, [("A", "100", {"tax": 13})], [(*each, {"tax": 13}) for each in documents], many="target").update(
        settings
    )
    assert [kind for kind, *_ in findings(await site.reconcile())] == kinds


async def test_with_no_amount_a_key_that_two_documents_list_is_a_duplicate(site):
    pair = books(site, [("A", "1"), ("B", "2")], [("A,B", "3"), ("A", "1")], {"amount": None})
    pair["target"]["key_separator"] = ","
    assert [kind for kind, *_ in findings(await site.reconcile())] == ["duplicate"]


async def test_a_rule_pairs_like_with_like(site):
    flows = [("A", "10", {"to": "x"}), ("B", "10", {"to": "y", "at": START + 2 * HOUR})]
    documents = [("", "10", {"to": "y"}), ("", "10", {"to": "x", "at": START + 2 * HOUR})]
    books(site, flows, documents, match={"within": "1d"})["compare"] = [{"source": "to", "target": "to"}]
    report = await site.reconcile()
    assert (report["matched_by_rule"], report["findings"]) == (2, [])


async def test_an_acceptance_ends_with_its_finding_across_an_edit(site):
    pair = books(site, [("A", "1", {"to": "X"}), ("B", "2")], [("A", "1", {"to": "X Ltd"})])
    pair["compare"] = [{"source": "to", "target": "to"}]
    await site.reconcile()
    await site.ask(Accept("fund", "known", Choice()))
    pair["tolerance"] = "0.01"
    site.docs.rows[0]["to"] = "Stranger"
    site.docs.rows.append({"id": "late", "ref": "B", "amount": "2", "at": START})
    assert (await site.reconcile(reread=True))["open"] == 1
    site.docs.rows.pop()
    assert (await site.reconcile(reread=True))["open"] == 2
