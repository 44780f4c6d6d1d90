"""The rows behind each line: who they are, and the facts that an acceptance agrees to."""

import polars as pl

from qsync_tui.api.kinds import FINDINGS
from qsync_tui.basics.frames import in_one_text, with_lists
from qsync_tui.reconcile.judging.causes import side_of
from qsync_tui.reconcile.judging.finding_lines import MEMBER
from qsync_tui.reconcile.judging.parts import AMOUNT, SOURCE, in_a_group_with, in_groups_of, own_id
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.terms import Terms


def _row_facts(terms: Terms, end: str = "") -> pl.Expr:
    """Not a row's time or other fields: an edited remark must not reopen an accepted finding."""
    values = (f"{name}{end}" for name in ("key", "currency", *terms.shown_columns))
    return pl.concat_str(own_id(pl.col(f"id{end}")), *values, separator="\x1f", ignore_nulls=True)


def with_facts(pairs: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """For two sides in one row, either of which may be empty."""
    if not terms.with_facts:
        return pairs
    facts = pl.concat_str(_row_facts(terms), _row_facts(terms, "_t"), separator="\x1e")
    return pairs.with_columns(facts=facts, content=pl.col("hash").fill_null(0) + pl.col("hash_t").fill_null(0))


def with_members(lines: pl.DataFrame, live: pl.DataFrame, several: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Lists the rows of each group that isn't simply one key on each side. They are its facts, too."""
    several = several.select(*_of_members(terms), "action")
    is_odd = in_a_group_with(pl.any_horizontal(pl.col("how", "altered").is_not_null()))
    rows = live.filter(is_odd, ~in_groups_of(several)).select(_of_members(terms))
    rows = rows.with_columns(action=pl.lit(None, pl.String)).sort("is_source", descending=True, maintain_order=True)
    rows = pl.concat([rows, several])
    if rows.is_empty():
        return lines.with_columns(members=pl.lit(None, pl.List(MEMBER)), keys=pl.lit(None, pl.List(pl.String)))

    values = pl.concat_list(terms.shown_columns) if terms.shown_columns else pl.lit([], pl.List(pl.String))
    member = pl.struct(
        "action", side_of(SOURCE).alias("side"), "id", "key", "time", as_money(AMOUNT), values.alias("values"), "hash"
    )
    labels = rows.select("group", "is_source", keys=pl.coalesce("key", "id")).filter(SOURCE | ~in_a_group_with(SOURCE))
    keys = labels.unique(["group", "keys"]).sort("keys").group_by("group").agg("keys")
    members = rows.select("group", members=member.cast(MEMBER)).group_by("group").agg("members")
    lines = with_lists(lines, members, on="group")
    lines = with_lists(lines, keys, on="group")
    return _with_facts_of_all(lines, rows, terms) if terms.with_facts else lines


def _with_facts_of_all(lines: pl.DataFrame, rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    of_findings = rows.filter(in_groups_of(lines.select("group", "kind").filter(pl.col("kind").is_in(FINDINGS))))
    facts = of_findings.select("group", "hash", facts=_row_facts(terms)).group_by("group")
    facts_of_all = facts.agg(all_facts=in_one_text(pl.col("facts").sort(), "\x1e"), all_content=pl.col("hash").sum())
    lines = lines.join(facts_of_all, on="group", how="left")
    lines = lines.with_columns(facts=pl.coalesce("all_facts", "facts"), content=pl.coalesce("all_content", "content"))
    return lines.drop("all_facts", "all_content")


def _of_members(terms: Terms) -> list[str]:
    return ["group", "is_source", "id", "key", "time", "amount", "currency", "hash", *terms.shown_columns]
