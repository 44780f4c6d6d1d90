"""What a delivery must know before it sends a missing row: all that the row could be in the target.

    is_source  id   amount  bears  clue  means
    false      D7   200.00               a piece of unexplained money
    false                   K5     1     some documents bear the missing key K5
    false      D9                  1     one of those
    true       K4   120.00               a row with no document, which such money may include

`deliver/holds.py` applies the operator's word to these, and decides.
"""

import polars as pl

from qsync_tui.grammars.times import DAY
from qsync_tui.reconcile.judging.groups import Judged
from qsync_tui.reconcile.judging.lookalikes import behind_clues
from qsync_tui.reconcile.judging.parts import SOURCE
from qsync_tui.reconcile.judging.unexplained import worth
from qsync_tui.reconcile.terms import Terms

LONGEST_SUMMARY = 35 * DAY  # a month's voucher, entered some days after its end
_MARGIN = 2 * LONGEST_SUMMARY
_MONEY = ("id", "time", "amount", "currency", "whole", "repeats", "keyless", "finding", "outside", "share")
_BEARING = ("bears", "near", "near_value", "clue")


def suspects(
    rows: pl.DataFrame, judged: Judged, beside: pl.DataFrame, lines: pl.DataFrame, terms: Terms
) -> pl.DataFrame:
    """`beside` is from `companions.py`. `lines` are the findings, whose `id` each document gets as its `finding`."""
    findings = lines.select("group", "part", finding="id").unique(["group", "part"])
    money = judged.money.join(findings, on=["group", "part"], how="left")
    money = money.with_columns(
        finding=pl.when(pl.col("outside").is_null()).then("finding"), keyless=pl.col("key").is_null()
    )
    money = money.join(beside.select("row", "share"), on="row", how="left")

    documents = money.select("row", "finding", "outside", "share").unique("row")
    missing = judged.lacking.select(lacking="group", bears=pl.coalesce("key", "id"))
    clues = judged.bearers.join(missing, on="lacking", maintain_order="left").sort("row", maintain_order=True)
    bearers = behind_clues(judged.bearers, judged.money)
    bearers = bearers.join(rows.select("row", "id", whole="amount"), on="row").join(documents, on="row", how="left")

    alive = rows.filter(~pl.col("deleted"))
    booked = alive.filter(~SOURCE).join(beside.filter("companion"), on="row", how="anti")
    unbooked = alive.filter(SOURCE).join(booked, on="group", how="anti")
    unbooked = pl.concat([unbooked, alive.filter(SOURCE).join(judged.lacking, on="group", how="semi")]).unique("row")
    unbooked = unbooked.select("is_source", "time", worth(terms), "currency", id=pl.coalesce("key", "id"))

    earliest = judged.lacking.select(pl.col("time").fill_null(0).min()).item()
    since = min((earliest or 0) - _MARGIN, terms.reach.picked.start)
    is_recent = (pl.col("time") >= since).fill_null(True)
    money = money.filter(is_recent | pl.col("keyless"), earliest is not None)
    found = [money, clues, bearers.sort("row"), unbooked.filter(is_recent, len(money) > 0)]
    return pl.concat(found, how="diagonal").select(pl.col("is_source").fill_null(False), *_MONEY, *_BEARING)
