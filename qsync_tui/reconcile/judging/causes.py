"""Why a row has no partner. A new cause is a line in one of the two lists here, and its words."""

from collections.abc import Sequence

import polars as pl

from qsync_tui.api.kinds import Cause, Kind, Likeness, Role
from qsync_tui.basics.frames import in_one_text
from qsync_tui.grammars.cells import BETWEEN_ITEMS
from qsync_tui.grammars.mapping_rule import unmapped_among
from qsync_tui.grammars.spans import Span
from qsync_tui.reconcile.judging.finding_lines import Case, first_that_fits, items, named, unless_empty, with_offer
from qsync_tui.reconcile.pairing.spellings import SCIENTIFIC
from qsync_tui.reconcile.terms import Shadow, Terms
from qsync_tui.wording.sentences.finding_sentences import Detail

SEPARATORS = r"[,;|/+&，；、\s]"

_OF_GAP: Case = {"said": "gap_said", "value0": "gap_in", "value1": "gap_shown", "gap_start": "gap_start"}


def side_of(is_source: pl.Expr) -> pl.Expr:
    return pl.when(is_source).then(pl.lit(Role.SOURCE.value)).otherwise(pl.lit(Role.TARGET.value))


def by_excel(key: pl.Expr) -> pl.Expr:
    return (key.str.contains("+", literal=True) & key.str.contains(f"^{SCIENTIFIC}$")).fill_null(False)


def _has(column: str) -> pl.Expr:
    return pl.col(column).is_not_null()


@unless_empty
def without_target(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    reach, keyless = terms.reach, pl.col("key").is_null()
    rows = _with_unmapped(_with_gap(rows, pl.col("time"), reach.target_shadows, reach.timeless), terms)
    rows = rows.with_columns(
        refusal=pl.col("key").replace_strict(dict(terms.refusals), default=None, return_dtype=pl.String)
    )
    young = (pl.col("time") >= reach.source_pending_from) & ~_has("refusal")
    lacks_key = keyless & bool(terms.source.key)
    gap: Case = {"kind": Kind.MISSING, "cause": Cause.TARGET_GAP} | _OF_GAP
    missing: Case = {"kind": Kind.MISSING}
    rivals = pl.col("candidates").list.join(", ")
    cases = first_that_fits(
        (young & (~keyless | bool(terms.matches)), {"kind": Kind.PENDING, "cause": Cause.SOURCE, "said": Detail.young}),
        (_has("gap_in") & (~keyless | bool(terms.matches)), gap),
        (pl.col("ambiguous"), missing | {"cause": Cause.AMBIGUOUS, "said": Detail.ambiguous, "value0": rivals}),
        (
            lacks_key,
            {
                "kind": Kind.NO_KEY,
                "cause": Cause.SOURCE,
                "said": Detail.source_keyless,
                "value0": "id",
                "value1": pl.lit("+".join(terms.source.key)),
            },
        ),
        (
            pl.col("near") == Likeness.OUTSIDE.value,
            missing | {"cause": Cause.OUT_OF_SCOPE, "said": Detail.missing},
        ),
        (
            pl.col("listing").str.strip_chars().str.contains(SEPARATORS),
            missing | {"cause": Cause.MERGED, "said": Detail.missing},
        ),
        (
            _has("unmapped"),
            missing
            | {
                "cause": Cause.UNMAPPED,
                "said": Detail.unmapped,
                "value0": "unmapped_field",
                "value1": "unmapped",
                "value2": "unmapped_table",
            },
        ),
        (_has("refusal"), missing | {"cause": Cause.DELIVERY_FAILED, "said": Detail.refused, "value0": "refusal"}),
        (
            _has("listing") | (_has("keyless_twin") & terms.has_amounts),
            missing | {"cause": Cause.LIKELY_PRESENT, "said": Detail.missing},
        ),
        (
            _has("was_unmapped"),
            missing | {"cause": Cause.WAS_UNMAPPED, "said": Detail.was_unmapped, "value0": "was_unmapped"},
        ),
        (
            by_excel(pl.col("key")) | by_excel(pl.col("spelled")),
            missing | {"cause": Cause.UNKNOWN, "said": Detail.missing_by_excel},
        ),
        (True, missing | {"cause": Cause.UNKNOWN, "said": Detail.missing}),
    )
    side = pl.when(keyless).then(pl.lit(Role.SOURCE.value))
    return items(with_offer(rows), **cases, key=pl.coalesce("key", "id"), side=side)


@unless_empty
def without_source(pairs: pl.DataFrame, everything: pl.DataFrame, lacking: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    reach, keyless = terms.reach, pl.col("key").is_null()
    own = ("key", "id", "time", "amount", "currency", "window_id", "spelled", "candidates", "offer", "offered")
    rows = pairs.with_columns(pl.col(f"{name}_t").alias(name) for name in own)
    deleted = (
        everything.filter("is_source", "deleted")
        .group_by("group")
        .agg(deleted_hash=pl.col("hash").min(), deleted_time=pl.col("time").min())
    )
    holding = lacking.group_by(group="listing_group").agg(holds=in_one_text(pl.col("key").sort().head(5), ", "))
    rows = rows.join(deleted, on="group", how="left").join(holding, on="group", how="left")
    rows = rows.filter(~(_has("deleted_hash") & pl.col("netted_t")))  # deleted there, and reversed here
    outside = everything.filter("is_source", ~pl.col("deleted"), ~pl.col("in_scope"))
    rows = rows.join(outside.group_by("group").agg(outside_hash=pl.col("hash").min()), on="group", how="left")
    latest = pl.coalesce(
        "time", pl.col("window_id").replace_strict(dict(reach.late_windows), default=None, return_dtype=pl.Int64)
    )
    rows = _with_gap(rows, latest, reach.source_shadows, reach.timeless)
    judged_as_extra = ~keyless | bool(terms.matches)
    lacks_key = keyless & bool(terms.target.key)
    extra: Case = {"kind": Kind.EXTRA, "value0": "id"}
    unsure: Case = {"cause": Cause.AMBIGUOUS, "said": Detail.ambiguous, "value0": pl.col("candidates").list.join(", ")}
    cases = first_that_fits(
        (_has("outside_hash"), extra | {"cause": Cause.OUT_OF_SCOPE, "said": Detail.source_outside}),
        (
            _has("deleted_hash"),
            {"kind": Kind.DELETED, "cause": Cause.DELETED_AT_SOURCE, "said": Detail.deleted, "value0": "id"},
        ),
        (
            (pl.col("time") >= reach.target_pending_from) & judged_as_extra,
            {"kind": Kind.PENDING, "cause": Cause.TARGET, "said": Detail.newer},
        ),
        (
            _has("gap_in") & judged_as_extra,
            extra | {"cause": Cause.SOURCE_GAP} | _OF_GAP,
        ),
        (
            _has("candidates"),
            {"kind": pl.when(lacks_key).then(named(Kind.NO_KEY)).otherwise(named(Kind.EXTRA))} | unsure,
        ),
        (
            lacks_key,
            {
                "kind": Kind.NO_KEY,
                "cause": Cause.TARGET,
                "said": Detail.target_keyless,
                "value0": "id",
                "value1": pl.lit("+".join(terms.target.key)),
            },
        ),
        (
            _has("holds") & pl.col("key").str.strip_chars().str.contains(SEPARATORS),
            extra | {"cause": Cause.MERGED, "said": Detail.lists, "value1": "holds"},
        ),
        (by_excel(pl.col("key")), extra | {"cause": Cause.UNKNOWN, "said": Detail.extra_by_excel}),
        (_has("spelled"), extra | {"cause": Cause.UNKNOWN, "said": Detail.extra_but_near, "value1": "spelled"}),
        (True, extra | {"cause": Cause.UNKNOWN, "said": Detail.extra}),
    )
    side = pl.when(keyless).then(pl.lit(Role.TARGET.value))
    return items(
        with_offer(rows),
        **cases,
        key=pl.coalesce("key", "id"),
        side=side,
        amount=-pl.col("amount"),
        source_hash=pl.coalesce("outside_hash", "deleted_hash"),
        time=pl.coalesce("deleted_time", "time"),
    )


def _with_gap(rows: pl.DataFrame, time: pl.Expr, shadows: Sequence[Shadow], timeless: Span) -> pl.DataFrame:
    """Adds the gap that may hide each row's partner."""
    reaching: list[Shadow] = []
    for shadow in sorted(shadows):
        if not reaching or shadow.hides.end > reaching[-1].hides.end:
            reaching.append(shadow)
    anytime = next((shadow for shadow in shadows if shadow.hides.overlaps(timeless)), None)
    schema = {
        "start": pl.Int64,
        "end": pl.Int64,
        "gap_in": pl.String,
        "gap_shown": pl.String,
        "gap_said": pl.String,
        "gap_start": pl.Int64,
    }
    lines = [
        (*each.hides, each.strategy, each.shown, (Detail.gap if each.was_read else Detail.unread).code, each.gap_start)
        for each in (*reaching, *filter(None, [anytime]))
    ]
    gaps = pl.DataFrame(lines or [(0, 0, None, None, None, None)], schema, orient="row")
    timed = gaps.head(max(len(reaching), 1))
    # Of the gaps that reach past the row's time, the first.
    place = pl.lit(timed["end"]).search_sorted(time.fill_null(0), side="right").clip(upper_bound=len(timed) - 1)
    hidden = time.is_between(pl.lit(timed["start"]).gather(place), pl.lit(timed["end"]).gather(place), "left")
    place = pl.when(hidden).then(place).when(time.is_null() & (anytime is not None)).then(len(gaps) - 1)
    return rows.hstack(
        gaps.drop("start", "end")[rows.select(place).to_series()].get_columns()
        if len(rows)
        else gaps.clear()[:, 2:].get_columns()
    )


def _with_unmapped(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Adds each row's first value that has no mapping, and the first that had none when the row was staged."""
    found = [
        pl.DataFrame(
            schema={
                "group": pl.get_index_type(),
                "value": pl.String,
                "field": pl.String,
                "table": pl.String,
                "now": pl.Boolean,
            }
        )
    ]
    for index, mapped in enumerate(terms.source.mapped):
        values = rows.select("group", "window_id", value=pl.col(f"mapped{index}").str.split(BETWEEN_ITEMS)).explode(
            "value"
        )
        until = pl.col("value").replace_strict(dict(mapped.once_unmapped), default=None, return_dtype=pl.Int64)
        unmapped = unmapped_among(values["value"].unique(), mapped.codes)
        values = values.with_columns(now=pl.col("value").is_in(unmapped))
        values = values.filter(pl.col("now") | (pl.col("window_id") <= until))
        found.append(values.select("group", "value", field=pl.lit(mapped.field), table=pl.lit(mapped.table), now="now"))
    values = pl.concat(found)
    now = (
        values.filter("now")
        .unique("group", keep="first")
        .select("group", unmapped="value", unmapped_field="field", unmapped_table="table")
    )
    once = values.filter(~pl.col("now")).unique("group", keep="first").select("group", was_unmapped="value")
    return rows.join(now, on="group", how="left").join(once, on="group", how="left")
