"""Payments as a shop exports them, and as the books do under other headings and in another order."""

import csv
import random

from tests.simulations.exports import yuan


def payments(count=120, seed=1):
    rng = random.Random(seed)
    return [
        {"序号": n + 1, "单号": f"P{11 * n + 5:05d}", "门店": f"S{n % 6}", "实收": yuan(fen)}
        for n, fen in enumerate(rng.sample(range(100, 800_000), count))
    ]


def vouchers_for(rows, seed=1):
    shuffled = random.Random(seed).sample(rows, len(rows))
    return [
        {"row": n + 1, "gross": row["实收"], "origin": row["单号"], "branch": row["门店"]}
        for n, row in enumerate(shuffled)
    ]


def saved(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
