"""Pairs of exports for `qsync diff` with no options. The key is known, and so is whether the money differs.

Each pair has its own headings, order of columns, extra columns, row counters, columns that are nearly unique, order of
rows and share of missing rows. In one of ten, each side has only its own numbers.
"""

import csv
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from qsync_tui.basics.errors import UsageError
from qsync_tui.reconcile.diff import Diff
from qsync_tui.reconcile.diff_guesses import diff_by_guess

HEADINGS = {
    "key": ["单号", "流水号", "来源单号", "order_no", "billNo", "ref", "FBillNo", "source", "document", "交易凭据"],
    "line": ["行", "line", "seq", "pos", "分录"],
    "sku": ["sku", "物料编码", "item", "货品"],
    "amount": ["金额", "价税合计", "amount", "total", "FAllAmount", "gross", "实付"],
    "tax": ["税额", "tax", "vat"],
    "fee": ["手续费", "fee", "commission"],
    "time": ["时间", "日期", "created", "at", "posted"],
    "store": ["门店", "shop", "store_code", "org"],
    "status": ["状态", "status", "state"],
    "phone": ["手机号", "phone", "contact"],
    "customer": ["客户编号", "customer_id", "partner", "payer_no"],
    "email": ["email", "邮箱"],
    "qty": ["数量", "qty", "pieces"],
    "currency": ["币种", "ccy", "currency"],
    "counter": ["序号", "id", "no", "#", "row"],
    "own_id": ["id", "凭证号", "voucher", "FID"],
    "maker": ["制单人", "maker", "user"],
}
MONEY_FAULTS = ("one row", "some rows", "in fen", "less a fee", "zero", "unrelated", "reversed", "empty", "tax")


@dataclass
class Pair:
    sides: list  # of rows, each by what its columns mean
    key: tuple
    money_differs: bool
    names: list = field(default_factory=list)
    documents: list = field(default_factory=list)  # for each side, which document each of its rows is


def yuan(fen):
    return f"{'-' if fen < 0 else ''}{abs(fen) // 100}.{abs(fen) % 100:02d}"


def key_values(rng, count):
    first, style = rng.choice((1, 1, 4817, 20260001)), rng.randrange(6)
    step = rng.choice((1, 1, 3, 40))
    serials = [first + step * n + rng.randrange(step) for n in range(count)]
    return [
        (
            f"SO{serial:08d}",
            f"{rng.getrandbits(64):016x}",
            str(4_200_000_000_000_000_000 + rng.getrandbits(50)),
            f"收-{serial}",
            str(100_000 + serial),
            f"2026-{serial:06d}-{rng.choice('AB')}",
        )[style]
        for serial in serials
    ]


def nearly_unique(rng, count, write):
    values = [write(number) for number in rng.sample(range(10**7), count)]
    for _ in range(max(1, round(count * rng.choice((0.005, 0.02, 0.1))))):
        one, other = rng.sample(range(count), 2)
        values[one] = values[other]
    return values


def documents(rng):
    count, part = rng.choice((12, 40, 150, 600, 2500)), rng.choice((None, None, None, None, "line", "sku"))
    prices = rng.choice(([9900, 12900, 19900, 500], range(100, 900_000), range(100, 900_000)))
    near = {
        "phone": nearly_unique(rng, count, lambda number: f"138{number:08d}"),
        "customer": nearly_unique(rng, count, lambda number: f"C{number:07d}"),
        "email": nearly_unique(rng, count, lambda number: f"u{number}@example.com"),
    }
    rows, time = [], datetime(2026, 3, 1)
    for n, key in enumerate(key_values(rng, count)):
        time += timedelta(seconds=rng.randrange(600))
        shared = {"key": key, "time": time, "store": f"S{rng.randrange(12):03d}"} | {
            name: near[name][n] for name in near
        }
        shared |= {
            "status": rng.choices(("paid", "shipped"), (9, 1))[0],
            "currency": rng.choices(("CNY", "USD"), (19, 1))[0],
        }
        for line, sku in enumerate(rng.sample(range(30), rng.randint(1 + (n == 0), 4) if part else 1), 1):
            fen = rng.choice(prices) * (-1 if rng.random() < 0.05 else 1)
            own = {"amount": fen, "tax": round(fen * 13 / 113), "fee": round(fen * 0.006), "qty": rng.randint(1, 5)}
            rows.append(shared | own | {"line": line, "sku": f"K{sku:03d}", "document": len(rows)})
    return rows, ("key", part) if part else ("key",)


def with_money_fault(rng, rows, fault):
    chosen = {"one row": [rng.randrange(len(rows))], "some rows": rng.sample(range(len(rows)), len(rows) // 3 + 1)}
    for index in chosen.get(fault, range(len(rows))):
        fen = rows[index]["amount"]
        changed = {"in fen": fen * 100, "less a fee": round(fen * 0.94), "zero": 0, "reversed": -fen, "empty": None}
        column = "tax" if fault == "tax" else "amount"
        rows[index] = rows[index] | {column: changed.get(fault, rows[index][column] + rng.randint(1, 50_000))}


def target_of(rng, rows, key):
    kept = rng.choice((1, 1, 0.99, 0.9, 0.5, 0.1))
    target = [rows[index] for index in sorted(rng.sample(range(len(rows)), max(round(len(rows) * kept), 3)))]
    fault = rng.choice(MONEY_FAULTS) if rng.random() < 0.5 else None
    if fault:
        with_money_fault(rng, target, fault)
    if rng.random() < 0.3:
        target += rng.sample(target, len(target) // 50 + 1)  # booked twice
    if rng.random() < 0.2:
        target += [
            row | {"key": f"X{n}", "document": -n - 1}
            for n, row in enumerate(rng.sample(target, len(target) // 30 + 1))
        ]
    if rng.random() < 0.2 and len(target) > 20:
        target[0] = target[0] | {"key": ""}
    return (rng.sample(target, len(target)) if rng.random() < 0.5 else target), fault


def pair_of(seed):
    rng = random.Random(seed)
    rows, key = documents(rng)
    target, fault = target_of(rng, rows, key)
    optional = ("tax", "time", "store", "status", "phone", "customer", "email", "qty", "currency")
    shared = [*key, "amount", *(name for name in optional if rng.random() < 0.4 or name == fault)]
    if seed % 10 == 0:  # each side has only its own numbers
        target, key = [row | {"key": f"V{row['key'][::-1]}x"} for row in target], ()
        shared = [name for name in shared if name != "time"]
    pair = Pair([], key, bool(fault))
    for side in rng.sample((rows, target), 2):
        extra = [name for name in ("counter", "own_id", "maker", "fee") if rng.random() < 0.5 - 0.3 * (name == "fee")]
        columns = [name for name in (*shared, *extra) if name != "fee" or side is rows]
        pair.sides.append(written(rng, side, rng.sample(columns, len(columns))))
        pair.documents.append([row["document"] for row in side])
        pair.names.append(headings(rng, columns))
    return pair


def written(rng, rows, columns):
    clock = rng.choice(("%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y/%m/%d %H:%M:%S", "%Y-%m-%d"))
    money = rng.choice((yuan, yuan, lambda fen: yuan(fen).rstrip("0").rstrip("."), lambda fen: f"¥{yuan(fen)}"))
    prefix, own_id, step = rng.choice(("", "", "D")), rng.choice((0, 0, 5000)), rng.choice((1, 1, 2))
    lines = []
    for number, row in enumerate(rows, 1):
        own_id += rng.randint(1, step)
        cells = row | {name: "" if row[name] is None else money(row[name]) for name in ("amount", "tax", "fee")}
        cells |= {"time": f"{row['time']:{clock}}", "counter": number, "own_id": f"{prefix}{own_id}"}
        lines.append({name: cells.get(name, f"user{number % 7}{clock[2]}{prefix}") for name in columns})
    return lines


def headings(rng, columns):
    """One export in eight has headings that say nothing."""
    if rng.random() < 0.125:
        return {
            name: f"field_{letter}"
            for name, letter in zip(columns, rng.sample("abcdefghijklmnopqrstuvwxyz", 26), strict=False)
        }
    names = {}
    for name in columns:
        names[name] = rng.choice([each for each in HEADINGS[name] if each not in names.values()])
    return names


def is_as_good(pair, chosen):
    """A phone number that happens to be unique names each document once, and the same on both sides."""
    if any("counter" in names for names in chosen):
        return False
    named = {
        (document, tuple(row[names[side]] for names in sorted(chosen)))
        for side in range(2)
        for document, row in zip(pair.documents[side], pair.sides[side], strict=True)
        if document >= 0
    }
    return len(named) == len({document for document, _ in named}) == len({key for _, key in named})


def outcome_of(folder, seed):
    pair, paths = pair_of(seed), (folder / "a.csv", folder / "b.csv")
    for path, rows, names in zip(paths, pair.sides, pair.names, strict=True):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([[names[name] for name in rows[0]], *(row.values() for row in rows)])
    try:
        summary = diff_by_guess(Diff(paths, []))[1].summary
    except UsageError as error:
        return ("refused" if pair.key else "no key: refused") if "--key" in str(error) else f"ERROR {error}"
    if summary.verdict == "pass" and pair.money_differs:
        return "FALSE PASS"
    meanings = [{heading: name for name, heading in names.items()} for names in pair.names]
    chosen = {(meanings[0][each.source], meanings[1][each.target]) for each in summary.inferred.key}
    if chosen != {(name, name) for name in pair.key}:
        return "another key that is as good" if is_as_good(pair, chosen) else "WRONG KEY"
    is_clean = not pair.money_differs and {group.kind for group in summary.groups} <= {
        "missing",
        "extra",
        "duplicate",
        "no_key",
    }
    has_false_alarm = not pair.money_differs and (summary.doubts or not is_clean)
    return "right key, false alarm" if has_false_alarm else "right key"


async def run(folder, seeds):
    outcomes = Counter()
    for seed in seeds:
        outcome = outcome_of(folder, seed)
        outcomes[outcome] += 1
        if outcome not in ("right key", "no key: refused"):
            print(seed, outcome)
    return outcomes
