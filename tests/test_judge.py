"""The one judge against the oracle, and against what is known of books that were built to be right or wrong."""

import json
import random
from collections import Counter, defaultdict
from decimal import Decimal, localcontext
from itertools import permutations

import polars as pl
import pytest

from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.reconcile.judging import slices
from qsync_tui.reconcile.pairing import buckets, exact_keys
from tests.support import oracle
from tests.support.api import START
from tests.support.diffing import Diffed
from tests.support.oracle import Row, Settings

AMOUNTS = [
    "100.00",
    "100.00",
    "100",
    "50",
    "50.00",
    "60",
    "40",
    "200",
    "-100",
    "10000",
    "100.01",
    "100.4",
    "0",
    "1,000.00",
]
ODD_AMOUNTS = [None, "", "待定", "1234567890123456.123456789", "0.000000000000000001"]
ODD_KEYS = ["{}", "{}", "{}", "单号-{}", '="{}"x', "{}'\\", "A{}.0", "[/x]{}", "=1+{}"]


def random_books(rng, settings, keys=400):
    sources, targets = [], []

    def add(rows, key):
        amount = rng.choice(ODD_AMOUNTS if rng.random() < 0.04 else AMOUNTS[: rng.choice((2, 7, None))])
        store = rng.choice(("S2", None, "")) if rng.random() < 0.05 else "S1"
        currency = "USD" if rng.random() < 0.03 else "CNY"
        rows.append(Row(f"{'s' if rows is sources else 't'}{len(rows):05d}", key, amount, currency, store))

    names = [rng.choice(ODD_KEYS).format(f"K{number}") for number in range(keys)]
    for index, key in enumerate(names):
        for _ in range(rng.choice((0, 1, 1, 1, 1, 1, 2, 3))):
            add(sources, key if rng.random() < 0.98 else None)
        for _ in range(rng.choice((0, 1, 1, 1, 1, 2, 2, 3))):
            spellings = {key: 30, key.lower(): 2, f" {key}": 1, None: 1}
            spellings |= {f"{key}, {names[index - 1]}": 3} if settings.separator else {}
            add(targets, rng.choices(*zip(*spellings.items(), strict=True))[0])
    return sources, targets


def as_rows(rows):
    return [{"id": it.id, "no": it.key, "amount": it.text, "ccy": it.currency, "store": it.store} for it in rows]


def set_up(site, sources, targets, key="no", **settings):
    for name, rows in (("flows", sources), ("docs", targets)):
        (site.folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        site.config["strategies"][name] = {"file": f"{name}.jsonl", "key": "id"}
        site.config["strategies"][name] |= {"time": "at"} if "at" in rows[0] else {}
    side = {"key": key, "amount": "amount", "currency": "ccy"}
    pair = {"source": {"strategy": "flows", **side}, "target": {"strategy": "docs", **side}} | settings
    site.config["reconciliations"] = {"fund": pair}
    return pair


def outcome(report):
    findings = Counter(
        (
            each["kind"],
            each["key"],
            None if each["amount"] is None or each["kind"] == "altered_key" else Decimal(each["amount"]),
            each["cause"] if each["kind"] == "mismatch" else None,
        )
        for each in report["findings"]
    )
    return report["matched"], findings


def assert_ties_out(report, sources, targets):
    with localcontext(prec=80):
        for bridge in report["bridge"] + report["totals_by"]:
            lines = sum(Decimal(line["amount"]) for line in bridge["lines"])
            assert (Decimal(bridge["source"]) - lines, bridge["unexplained"]) == (Decimal(bridge["target"]), "0.00")
        for bridge in report["bridge"]:
            totals = [
                sum(row.amount or 0 for row in rows if row.currency == bridge["currency"])
                for rows in (sources, targets)
            ]
            assert [Decimal(bridge["source"]), Decimal(bridge["target"])] == totals


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.costly
async def test_the_judge_agrees_with_the_oracle(site, seed, monkeypatch):
    monkeypatch.setattr(exact_keys, "_BUCKET_ROWS", 200)
    if seed % 3 == 1:
        monkeypatch.setattr(slices, "_BYTES_A_ROW", 1 << 24)
    many = [None, "target", "source", "both"][seed % 4]
    allowed = ("source", "target") if many == "both" else (many,)
    settings = Settings(allowed, "," if seed % 3 else None, Decimal("0.01") if seed >= 6 else Decimal(0))
    sources, targets = random_books(random.Random(seed), settings)
    pair = set_up(site, as_rows(sources), as_rows(targets), many=many, tolerance=str(settings.tolerance))
    pair |= {"compare": [{"source": "store", "target": "store"}], "totals_by": ["store"]}
    pair["target"]["key_separator"] = settings.separator
    report = await site.reconcile()
    (matched, found), (due, wanted) = outcome(report), oracle.expected(sources, targets, settings)
    assert (found - wanted, wanted - found, matched) == (Counter(), Counter(), due)
    assert_ties_out(report, sources, targets)


async def test_keys_whose_hashes_look_alike_are_still_paired_by_their_text(site, monkeypatch):
    monkeypatch.setattr(buckets, "_HASH", pl.col("key").hash(1) % 200 * (1 << 50))
    settings = Settings()
    sources, targets = random_books(random.Random(0), settings, keys=150)
    set_up(site, as_rows(sources), as_rows(targets))["compare"] = [{"source": "store", "target": "store"}]
    (matched, found), (due, wanted) = outcome(await site.reconcile()), oracle.expected(sources, targets, settings)
    assert (found, matched) == (wanted, due)


@pytest.mark.parametrize("seed", range(2))
async def test_files_and_pulls_give_the_same_findings(site, seed):
    sources, targets = random_books(random.Random(seed), Settings(), keys=150)
    sources, targets = ([row for row in rows if row.key] for rows in (sources, targets))
    set_up(site, as_rows(sources), as_rows(targets))["compare"] = [{"source": "store", "target": "store", "as": "auto"}]
    files = site.folder / "flows.jsonl", site.folder / "docs.jsonl"
    diffed = Diffed(*files, [("no", "no")], [("store", "store")], amount=("amount",) * 2, currency=("ccy",) * 2)
    pulled = await site.reconcile()
    causes = [sorted((each["key"], each["cause"]) for each in report["findings"]) for report in (diffed, pulled)]
    assert (diffed["bridge"], diffed["matched"], causes[0]) == (pulled["bridge"], pulled["matched"], causes[1])


def round_books(rng):
    """Many rows of 100.00 in one store on one day, with most documents keyless. Each store is a case of its own."""
    sources, targets = [], []
    for store in range(250):
        for _ in range(rng.randint(1, 5)):
            row = {"id": f"s{len(sources)}", "no": f"K{len(sources)}", "amount": "100.00", "ccy": "CNY", "store": store}
            sources.append(row | {"at": START + rng.randrange(4) * DAY + rng.randrange(2) * HOUR})
            document = sources[-1] | {"no": rng.choice((None, None, row["no"]))}
            document["at"] += rng.choice((0, HOUR, DAY))
            for _ in range(rng.choices((1, 0, 2), (12, 1, 1))[0]):
                targets.append(document | {"id": f"t{len(targets)}"})
    return sources, targets


def could_be_right(sources, targets):
    """Whether some pairing, one to one, fits every key and every time."""

    def fits(source, target):
        return target["no"] == source["no"] or (not target["no"] and abs(target["at"] - source["at"]) <= DAY)

    return len(sources) == len(targets) and any(all(map(fits, sources, order)) for order in permutations(targets))


@pytest.mark.parametrize("seed", range(4))
async def test_no_error_is_matched_away_among_round_amounts_in_any_order(site, seed):
    rng = random.Random(seed)
    sources, targets = round_books(rng)
    set_up(site, sources, targets, match=[{"same": ["store"], "within": "1d"}])
    site.clock.time += 9 * DAY
    report = await site.reconcile()
    stores, rows = {}, defaultdict(lambda: ([], []))
    for side, each in enumerate((sources, targets)):
        for row in each:
            stores[row["id"]] = stores[row["no"]] = row["store"]
            rows[row["store"]][side].append(row)
    troubled = {stores[each["key"]] for each in report["findings"]}
    assert [store for store in rows if store not in troubled and not could_be_right(*rows[store])] == []
    right = [store for store in rows if could_be_right(*rows[store])]
    assert sum(store not in troubled for store in right) > 0.85 * len(right)
    assert {bridge["unexplained"] for bridge in report["bridge"]} == {"0.00"}

    for each in (sources, targets):
        rng.shuffle(each)
    site.config["database"] = "shuffled.duckdb"
    await site.close()
    set_up(site, sources, targets, match=[{"same": ["store"], "within": "1d"}])
    assert outcome(await site.reconcile()) == outcome(report)
