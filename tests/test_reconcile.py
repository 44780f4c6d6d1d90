import json
import random

import pytest

from qsync_tui.api.pull_calls import AcceptGaps, Pull
from qsync_tui.api.reconciliation_calls import Accept, Choice, Export, Recheck, Reconcile
from qsync_tui.api.story_calls import Explain
from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START, ListApi, documents_of, refusal, rows_over
from tests.support.site import FIRST_DAY, findings


def plant_randomly(rng, rows, documents):
    """Plants one fault in each of some rows, and returns the findings that they must give."""
    expected, planted = [], rng.sample(range(len(rows)), 24)
    for index in planted:
        row, document = rows[index], documents[index]
        fault = rng.choice(
            [
                *RESPELLINGS,
                "missing",
                "unmapped",
                "extra",
                "replayed",
                "conflicting",
                "value",
                "deleted",
                "no_key",
                "none",
            ]
        )
        if fault in RESPELLINGS:
            row["code"] = {"leading_zeros": f"00{index + 1}", "precision": f"{index + 100}1234567890123456"}.get(
                fault, row["code"]
            )
            twice = rng.random() < 0.3
            documents.append(document | {"id": f"second {index}", "ref": row["code"]} if twice else None)
            document["ref"] = RESPELLINGS[fault](row["code"])
            expected.append(("duplicate" if twice else "altered_key", row["code"], fault))
        elif fault in ("missing", "unmapped"):
            documents[index], row["kind"] = None, "new" if fault == "unmapped" else "known"
            expected.append(("missing", row["code"], "unmapped" if fault == "unmapped" else "unknown"))
        elif fault in ("replayed", "conflicting"):
            documents.append(
                document | {"id": f"again {index}", "amount": "0.7" if fault == "conflicting" else row["amount"]}
            )
            expected.append(("duplicate", row["code"], fault))
        elif fault in ("extra", "no_key"):
            documents.append(document | {"id": f"stray {index}", "ref": f"X{index}" if fault == "extra" else None})
            expected.append(
                ("extra", f"X{index}", "unknown") if fault == "extra" else ("no_key", f"stray {index}", "target")
            )
        elif fault == "value":
            document["amount"] = f"{index + 1}.81"
            expected.append(("mismatch", row["code"], "value"))
        elif fault == "deleted":
            row["state"] = "void"
            expected.append(("deleted", row["code"], "deleted_at_source"))
        else:
            document["amount"] = rng.choice((float(row["amount"]), f"¥{row['amount']}0"))
    documents[:] = filter(None, documents)
    return sorted(expected)


RESPELLINGS = {
    "case": str.lower,
    "whitespace": lambda key: f"{key}\u00a0",
    "leading_zeros": int,
    "full_width": lambda key: key.replace("K", "Ｋ"),
    "precision": lambda key: key[:15] + "0" * (len(key) - 15),
}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.costly
async def test_planted_faults_come_back_exactly(site, seed):
    rows = rows_over(60, kind="known", state="ok")
    documents = documents_of(rows)
    expected = plant_randomly(random.Random(seed), rows, documents)
    site.pair(rows, documents)
    site.config["strategies"]["flows"] |= {"mapped": {"kind": "kinds"}, "deleted_when": {"state": "void"}}
    site.config["mappings"] = {"kinds": {"known": "K"}}
    report = await site.reconcile()
    assert (report["verdict"], findings(report)) == ("fail", expected)
    assert report["matched"] == 60 - sum(kind not in ("extra", "no_key") for kind, *_ in expected)


async def test_keys_are_exact_text_and_null_matches_nothing(site):
    rows = [{"code": code, "at": START + n, "amount": 1} for n, code in enumerate([7, "B", None, None, "007"])]
    site.pair(rows, [{"id": n, "ref": ref, "at": START, "amount": 1} for n, ref in enumerate(["7", None])])
    report = await site.reconcile()
    kinds = [kind for kind, *_ in findings(report)]
    assert (report["matched"], kinds) == (1, ["missing", "missing", "no_key", "no_key", "no_key"])


async def test_an_ambiguous_spelling_is_not_paired(site):
    site.pair([{"code": code, "at": START} for code in ("ab", "AB")], [{"id": 1, "ref": "Ab", "at": START}])[
        "compare"
    ] = []
    assert [kind for kind, *_ in findings(await site.reconcile())] == ["extra", "missing", "missing"]


@pytest.mark.parametrize(
    ("rule", "ours", "theirs", "cause"),
    [
        ({"as": "decimal"}, "1200.5", "1,200.50", None),
        ({"as": "decimal"}, "0." + "0" * 40 + "1", "0", "unreadable"),
        ({"as": "decimal"}, "9" * 45, "9" * 44 + "8", "unreadable"),
        ({"as": "decimal"}, "n/a", "tbd", "unreadable"),
        ({"as": "decimal"}, "0", None, "unreadable"),
        ({"as": "decimal"}, "¥100", "$100", "currency"),
        ({"as": "decimal"}, "1 2", "12", "unreadable"),
        ({"as": "decimal"}, "(1 200,50)", "-1200.5元", None),
        ({"as": "sum"}, None, 0, None),
        ({"as": "decimal", "tolerance": "0.01"}, "1.00", "1.01", None),
        ({"as": "decimal", "tolerance": "0.01"}, "1.00", "1.011", "value"),
        ({}, "1.0", "1.00", "value"),
        ({"as": "time"}, START, "2026-05-11 00:00:00", None),
        ({"as": "time"}, START // 1000, "2026-05-10T16:00:00Z", None),
        ({"as": "time"}, START, "2026-05-10 16:00:00", "timezone"),
        ({"as": "time", "tolerance": "5s"}, START, START + 5001, "value"),
        ({"mapping": "kinds"}, "收款", "IN", None),
        ({"mapping": "kinds"}, "收款", "收款", "value"),
        ({"mapping": "kinds"}, "IN", "IN", "unmapped"),
        ({"as": "count"}, [{}, {}], 2, None),
        ({"as": "count"}, [{}], [{}, {}], "value"),
        ({"as": "sum", "source": "v[].n"}, [{"n": 0.1}, {"n": "0.2"}], "0.3", None),
        ({"as": "sum", "source": "v.n"}, [{"n": 0.1}], "0.3", "value"),
        ({"as": "decimal", "target": "v.n"}, "12345678901234567.89", '{"n": 12345678901234567.89}', None),
        ({"as": "decimal", "target": "v.n"}, "12345678901234567.88", '{"n": 12345678901234567.89}', "rounding"),
    ],
)
@pytest.mark.costly
async def test_comparing_a_field(site, rule, ours, theirs, cause):
    pair = site.pair([{"code": "A", "at": START, "v": ours}], [{"id": 1, "ref": "A", "at": START, "v": theirs}])
    pair["compare"] = [{"source": "v", "target": "v"} | rule]
    site.config["mappings"] = {"kinds": {"收款": "IN"}}
    report = await site.reconcile()
    assert (report["verdict"], findings(report)) == (("fail", [("mismatch", "A", cause)]) if cause else ("pass", []))


async def test_rows_staged_before_and_after_a_field_was_first_compared_are_judged_alike(site):
    rows = rows_over(4, span=2 * DAY - 2 * HOUR, account="基本户")
    documents = [document | {"account": "基本户"} for document in documents_of(rows)]
    documents[0]["account"] = documents[3]["account"] = "一般户"
    pair = site.pair(rows, documents)
    await site.call(Pull(ranges=FIRST_DAY))
    pair["compare"].insert(0, {"source": "account", "target": "account"})
    report = await site.reconcile()
    assert (report["matched"], findings(report)) == (2, [("mismatch", key, "value") for key in ("K0000", "K0003")])


async def test_a_target_with_an_earlier_version_is_stale(site):
    site.pair(rows := rows_over(3))
    await site.reconcile()
    rows[1]["amount"] = "77"
    assert findings(await site.reconcile(reread=True)) == [("mismatch", "K0001", "stale")]


async def test_nothing_passes_without_evidence(site):
    pair = site.pair([])
    assert "never been pulled" in (await site.reconcile(pull=False))["doubts"][0]
    assert (await site.reconcile())["doubt_codes"] == ["nothing_compared"]

    site.flows.rows += rows_over(3)
    site.docs.rows += documents_of(site.flows.rows)
    assert (await site.reconcile(reread=True))["verdict"] == "pass"
    assert (await site.reconcile(ranges=[(START, site.clock.time - MINUTE)]))["verdict"] == "inconclusive"

    pair["compare"] = [{"source": "amuont", "target": "amuont"}]
    assert (await site.reconcile())["verdict"] == "inconclusive"


async def test_a_match_that_the_last_read_contradicts_is_no_pass(site):
    site.pair(rows_over(9))
    await site.reconcile()
    site.docs.rows.pop()
    await site.pull("docs", FIRST_DAY)
    assert (await site.reconcile(pull=False))["verdict"] == "inconclusive"
    assert findings(await site.reconcile(ranges=FIRST_DAY, reread=True)) == [("missing", "K0008", "unknown")]


async def test_misspelled_detail_paths_are_no_pass(site):
    pair = site.pair(rows_over(1, lines=[{"amt": 1}]), [{"id": 1, "ref": "K0000", "at": START, "lines": [{"amt": 9}]}])
    pair["compare"] = [{"source": "lines[].amount", "target": "lines[].amount", "as": "sum"}]
    assert (await site.reconcile())["verdict"] == "inconclusive"


async def test_the_parts_of_a_composite_key_are_paired_by_their_spelling(site):
    keys = {"A1": "A1\t", "007": "7", "12345678901234567891": "12345678901234500000"}
    rows = [{"shop": "S", "code": code, "at": START} for code in keys]
    pair = site.pair(rows, [{"id": ref, "shop": "S", "ref": ref, "at": START} for ref in keys.values()], compare=[])
    pair["source"]["key"], pair["target"]["key"] = ["shop", "code"], ["shop", "ref"]
    assert [cause for *_, cause in findings(await site.reconcile())] == ["leading_zeros", "precision", "whitespace"]
    for key in ('["S","007"]', '["S","12345678901234567891"]'):
        assert (await site.call(Explain(key)))["stories"][0]["findings"][0]["kind"] == "altered_key"


async def test_without_compare_copies_that_differ_still_conflict(site):
    site.pair(rows_over(2), compare=[])
    site.docs.rows += [site.docs.rows[0] | {"id": "x", "at": START}, site.docs.rows[1] | {"id": "y", "amount": "555"}]
    assert [cause for *_, cause in findings(await site.reconcile())] == ["replayed", "conflicting"]


async def test_a_reread_that_fails_leaves_no_pass(site):
    site.pair(rows_over(3))
    assert (await site.reconcile())["verdict"] == "pass"
    site.docs.hook = lambda ask: refusal(5, "down")
    assert (await site.reconcile(pull=False, reread=True))["verdict"] == "inconclusive"


@pytest.mark.parametrize(("side", "finding"), [("docs", ("missing", "target_gap")), ("flows", ("extra", "source_gap"))])
async def test_a_gap_is_the_cause_and_the_verdict_waits_for_it(site, side, finding):
    site.pair(rows_over(4))
    getattr(site, side).hook = lambda ask: refusal(5, "down") if ask["from"] < START else None
    report = await site.reconcile()
    assert (report["verdict"], {(kind, cause) for kind, _, cause in findings(report)}) == ("inconclusive", {finding})
    await site.call(AcceptGaps(side, reason="gone for good"))
    assert (await site.reconcile(pull=False))["verdict"] == "inconclusive"

    getattr(site, side).hook = lambda ask: None
    effect = (await site.call(Pull([side], ranges=FIRST_DAY, effect=True)))["effects"]
    assert effect == [{"name": "fund", "cleared": 4, "new": 0, "remain": 0}]


async def test_a_range_looks_each_row_up_in_the_whole_other_side(site):
    rows = rows_over(6, span=2 * DAY - HOUR)
    site.pair(rows, [document | {"at": START + DAY + HOUR} for document in documents_of(rows[:5])])
    report = await site.reconcile(ranges=FIRST_DAY)
    assert (report["verdict"], report["matched"]) == ("pass", 3)


async def test_young_rows_are_pending_until_grace_after_the_writers_run(site):
    now = site.clock.time
    pair = site.pair(
        [*rows_over(1), {"code": "young", "at": now - 10 * MINUTE}, {"code": "older", "at": now - 2 * HOUR}]
    )
    del site.docs.rows[1:]
    report = await site.reconcile()
    assert (report["pending"], findings(report)) == (1, [("missing", "older", "unknown")])
    pair["writer_crontab"] = "0 8 * * *"
    report = await site.reconcile()
    assert (report["verdict"], report["pending"]) == ("pass", 2)


async def test_rows_outside_where_are_counted_but_are_not_findings(site):
    rows = [row | {"store": store} for row, store in zip(rows_over(4), (1, "1", 2, None), strict=True)]
    site.pair(rows, documents_of(rows[:3]))["source"]["where"] = {"store": [1]}
    report = await site.reconcile()
    assert (report["verdict"], report["matched"], report["out_of_scope"]) == ("pass", 2, 2)


@pytest.mark.parametrize("timed", [True, False])
async def test_a_target_keyed_by_the_reconciliation_key_hides_no_duplicate(site, timed):
    site.pair(rows_over(30))
    site.config["strategies"]["docs"] |= {"key": "ref", "time": "at" if timed else None}
    await site.reconcile()
    site.docs.rows[1] |= {"at": site.clock.time + MINUTE, "note": "edited"}
    site.docs.rows.append(site.docs.rows[2] | {"id": "twin", "at": site.clock.time + MINUTE})
    site.clock.time += HOUR
    assert findings(await site.reconcile()) == [("duplicate", "K0002", "replayed")]


async def test_duplicates_share_a_story_and_clear_on_a_recheck(site):
    site.pair(rows_over(60))
    copies = [each | {"id": f"C{n}", "at": START + DAY + n, "by": "retry"} for n, each in enumerate(site.docs.rows[:4])]
    site.docs.rows += [
        *copies,
        *(each | {"ref": each["code"], "id": each["code"]} for each in rows_over(9, START + DAY, prefix="L")),
    ]
    site.flows.rows += rows_over(9, START + DAY, prefix="L")
    report = await site.reconcile()
    assert report["groups"][0]["shared"] == ["05-12 00:00:00–00:00:00", "by = retry"]
    advice = [(row["id"], row["action"]) for row in report["findings"][0]["rows"] if row["side"] == "target"]
    assert advice == [("D3", "keep"), ("C3", "void")]

    site.docs.rows[:] = [each for each in site.docs.rows if each not in copies]
    assert (await site.call(Recheck("fund")))["effects"][0]["cleared"] == 4


async def test_each_run_says_what_is_new_and_what_cleared(site):
    site.pair(rows_over(9))
    restored = site.docs.rows.pop()
    await site.reconcile()
    site.docs.rows[0] = restored
    report = await site.reconcile(reread=True)
    assert (report["new"], report["findings"][0]["is_new"]) == (1, True)
    assert report["cleared"] == 1
    assert len(await site.sql("from reconciliations")) == 2


async def test_an_accepted_finding_stops_counting_until_its_facts_change(site):
    site.pair(rows_over(4))
    site.docs.rows[0]["amount"] = "5"
    del site.docs.rows[2:]
    await site.reconcile()
    await site.call(Accept("fund", choice=Choice("kind:missing"), reason="entered by hand"))
    assert (await site.call(Accept("fund", choice=Choice(keys=["K0000"]), reason="rounding")))["verdict"] == "pass"
    with pytest.raises(UsageError, match="No open finding"):
        await site.call(Accept("fund", reason="again"))

    site.docs.rows[0]["remark"] = "not a fact"
    report = await site.reconcile(reread=True)
    assert (report["verdict"], len(report["findings"])) == ("pass", 3)
    assert [(each["actor"], each["reason"]) for each in report["acceptances"]] == [
        ("operator", "entered by hand"),
        ("operator", "rounding"),
    ]
    site.docs.rows[0]["amount"] = "6"
    assert (await site.reconcile(reread=True))["open"] == 1


@pytest.mark.parametrize(
    "query",
    [{"text": "K0003"}, {"text": "k0003 "}, {"text": "003"}, {"text": "D3"}, {"text": "4.5", "field": "amount"}],
)
async def test_explain_finds_a_key_however_it_is_asked_for(site, query):
    site.pair(rows_over(9))
    site.docs.rows[3]["ref"] = "k0003"
    await site.reconcile()
    (story,) = (await site.call(Explain(**query)))["stories"]
    assert (story["key"], story["near"], story["findings"][0]["cause"]) == ("K0003", ["k0003"], "case")
    assert [(row["window"], row["page"]) for row in story["sides"][0]["rows"]] == [("05-11 00:00–24:00", 1)]


async def test_explain_agrees_that_a_rounded_key_which_fits_two_belongs_to_neither(site):
    rows = [{"code": code, "at": START + HOUR, "amount": 1} for code in ("123456789012345678", "123456989012345679")]
    site.pair(rows, [*documents_of(rows), {"id": "X", "ref": "1.23457E+17", "at": START + HOUR}])
    assert findings(await site.reconcile()) == [("extra", "1.23457E+17", "unknown")]
    assert (await site.call(Explain(rows[0]["code"])))["stories"][0]["state"] == "matched"


async def test_an_unknown_key_is_looked_up_and_the_reads_are_described(site, web):
    site.pair(rows_over(2))
    web.routes["/one"] = ListApi([{"code": "late", "at": START}, *rows_over(2)])
    site.config["strategies"]["flows"]["lookup"] = {"request": {"path": "/one", "query": {"code": "{{KEY}}"}}}
    await site.pull()
    told = await site.call(Explain("late"))
    assert [each["read"] for each in told["read"]] == ["2026-05-11 00:00–2026-05-13 00:00", None]
    assert [json.loads(row)["code"] for row in told["lookups"][0]["rows"]] == ["late"]


async def test_a_file_as_the_target(site):
    site.pair(rows_over(12))
    site.config["strategies"]["docs"] = {"file": "export.csv"}
    lines = [f"{row['code']},{row['amount']}" for row in site.flows.rows]
    (site.folder / "export.csv").write_text("\n".join(["May export", "ref,amount", *lines[1:], lines[5]]))
    assert findings(await site.reconcile()) == [("duplicate", "K0005", "replayed"), ("missing", "K0000", "unknown")]
    (site.folder / "export.csv").write_text("\n".join(["ref,amount", *lines]))
    assert (await site.reconcile())["verdict"] == "pass"
    (site.folder / "export.csv").write_text("another,export\n1,2\n")
    with pytest.raises(UsageError, match="no column ref"):
        await site.pull("docs")
    assert (await site.reconcile(pull=False))["verdict"] == "inconclusive"


async def test_a_misspelled_compared_field_is_named(site):
    site.pair(rows_over(2))["compare"][0]["target"] = "amuont"
    assert (await site.reconcile())["doubts"][0].startswith("no row of the target has amuont; check its spelling")
    (site.folder / "docs.csv").write_text("ref,amount\nK0000,1.50\n")
    site.config["strategies"]["docs"] = {"file": "docs.csv"}
    with pytest.raises(UsageError, match="Did you mean amount"):
        await site.reconcile()


async def test_a_target_without_times_has_no_days_and_is_neither_accepted_by_range_nor_overwritten(site):
    site.pair(rows_over(2, span=2 * DAY - 2 * HOUR))
    (path := site.folder / "docs.csv").write_text("ref,amount\nK0000,1.50\nK0001,2.50\nX,9\n")
    site.config["strategies"]["docs"] = {"file": "docs.csv"}
    days = (await site.ask(Pull()), await site.ask(Reconcile("fund", exports=[Export(".html")])))[1].summary.days
    assert [(day.day, day.difference) for day in days] == [(None, "-9.00")]
    with pytest.raises(UsageError, match="No open finding"):
        await site.call(Accept("fund", choice=Choice("kind:extra"), reason="old", range=FIRST_DAY[0]))
    with pytest.raises(UsageError, match="would overwrite docs"):
        await site.reconcile(exports=[Export(".csv", path=str(path))])


async def test_a_run_over_a_narrower_range_makes_no_old_finding_new(site):
    site.pair(rows_over(2, span=2 * DAY - 2 * HOUR), [])
    both_days = [(START, START + 2 * DAY - HOUR)]
    for ranges in (both_days, FIRST_DAY):
        await site.reconcile(ranges=ranges)
    report = await site.reconcile(ranges=both_days)
    assert (report["open"], report["new"]) == (2, 0)
