"""Two columns that say the same in different codes.

类型    kind
收款    RECEIPT     99 rows
收款    PAYMENT      1 row, which stays a finding
付款    PAYMENT    100 rows
"""

from typing import NamedTuple

import polars as pl

from qsync_tui.inference.agreement import Link, Pairing
from qsync_tui.inference.column_kinds import Column

_MOST_CODES = 200
_ROWS_FOR_EACH = 4  # with fewer, any two columns would make a table
_USUAL = 0.9


class CodeTable(NamedTuple):
    link: Link
    codes: dict[str, str]
    rows: int  # of the pairs, that follow it


def find_code_tables(pairing: Pairing, source: list[Column], target: list[Column]) -> list[CodeTable]:
    """Each column is in one at most."""
    links = [Link(ours, theirs) for ours in source if _has_codes(ours) for theirs in target if _has_codes(theirs)]
    chosen: list[CodeTable] = []
    for table in sorted(filter(None, (code_table(pairing, link) for link in links)), key=lambda each: -each.rows):
        if not any({*table.link} & {*other.link} for other in chosen):
            chosen.append(table)
    return chosen


def _has_codes(column: Column) -> bool:
    return 1 < column.distinct <= _MOST_CODES and not (column.is_time or column.is_money)


def code_table(pairing: Pairing, link: Link) -> CodeTable | None:
    rows = pl.DataFrame({"value": pairing.ours(link.source.as_sent), "code": pairing.theirs(link.target.as_sent)})
    counts = rows.drop_nulls().group_by("value", "code").len().sort("len", "value", "code", descending=True)
    usual = counts.filter(pl.col("len") * 2 > pl.col("len").sum().over("value"))
    # One row shows nothing if its code is also another value's: it may be that very error.
    usual = usual.filter((pl.col("len") > 1) | pl.col("code").is_unique())
    following, paired = int(usual["len"].sum()), int(counts["len"].sum())
    if not following or paired < _ROWS_FOR_EACH * counts["value"].n_unique():
        return None
    by_chance = counts.group_by("code").agg(pl.col("len").sum())["len"].top_k(1).item()
    is_telling = following - by_chance >= max(_USUAL * (paired - by_chance), _ROWS_FOR_EACH)
    if not is_telling or 2 * usual["code"].n_unique() < len(usual):
        return None
    return CodeTable(link, dict(usual.sort("value").select("value", "code").iter_rows()), following)
