"""From groups of rows to their findings. Every row that counts ends in exactly one line of the bridge."""

from dataclasses import dataclass

import polars as pl

from qsync_tui import limits
from qsync_tui.api.kinds import FINDINGS, Advice, Cause, Kind, Role
from qsync_tui.display.sentences.findings import Detail
from qsync_tui.reconcile.judging import causes
from qsync_tui.reconcile.judging.copies import AMOUNT, PART, SOURCE, Part, collapsed, parted, steady_columns
from qsync_tui.reconcile.judging.items import MEMBER, first_that_fits, items, named
from qsync_tui.reconcile.judging.lookalikes import Lookalikes
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.terms import Terms
from qsync_tui.reconcile.values import differences, differs, keyed, lean, normalised, why_differs

SIGNED = pl.when(SOURCE).then(AMOUNT).otherwise(-AMOUNT)
_KEY = pl.coalesce("key", "key_t", "id", "id_t")
_MOST_IDS = 20


@dataclass
class Judged:
    items: pl.DataFrame
    rows: pl.DataFrame  # each live row of a group in range, with the `line` that it is on; null where it is matched
    matched: int
    matched_by_rule: int
    surplus: dict[Role, int]


def judge_groups(everything: pl.DataFrame, terms: Terms) -> Judged:
    alive = everything.filter(~pl.col("deleted"))
    live = alive.filter("in_scope").with_columns(part=pl.lit(int(Part.PAIR), pl.Int32))
    crowded = pl.concat(
        live.filter(own).select("group").filter(pl.col("group").is_duplicated()) for own in (SOURCE, ~SOURCE)
    )
    is_crowded = pl.col("group").is_in(crowded["group"].implode())
    several = parted(live.filter(is_crowded).with_columns(**steady_columns(terms)), terms)
    single = live.filter(~is_crowded)
    sides = pl.concat([single, collapsed(several.filter(PART == int(Part.PAIR)), terms).select(single.columns)])
    live = pl.concat([single, several.select(single.columns)])

    pairs, lacking, unpaired = (_with_facts(each, terms) for each in _side_by_side(lean(sides).drop("node")))
    lacking = Lookalikes(everything, several, pairs, terms).of(lacking)
    several = several.with_columns(action=_spared(lacking["resembles"]))
    found = [
        *_of_pairs(pairs, several, terms),
        causes.without_target(lacking, terms),
        causes.without_source(unpaired, everything, lacking, terms),
        _of_copies(several),
    ]
    in_range = everything.filter("in_range", pl.col("in_scope") & (SOURCE | ~pl.col("deleted"))).select("group")
    listed = pl.concat(found)
    if not everything["in_range"].all():
        listed, live = (each.join(in_range, on="group", how="semi") for each in (listed, live))
    return _posted(listed, live, several, alive.filter(~pl.col("in_scope"), "in_range"), terms)


def _side_by_side(sides: pl.DataFrame) -> list[pl.DataFrame]:
    """The groups with both sides, with only the source, and with only the target.

    By gathering, since a join would write out every column that holds a single value.
    """
    ours = sides.filter(SOURCE)
    theirs = sides.filter(~SOURCE).rename(lambda name: name if name == "group" else f"{name}_t")
    partners, partners_t = _places(ours["group"], theirs["group"]), _places(theirs["group"], ours["group"])
    both = ours.filter(partners.is_not_null()).hstack(theirs.drop("group")[partners.drop_nulls()])
    alone = ours.filter(partners.is_null()), theirs.filter(partners_t.is_null())
    return [both, *(pl.concat([both.clear(), each], how="diagonal") for each in alone)]


def _places(groups: pl.Series, among: pl.Series) -> pl.Series:
    """Where each group is among the others. Groups are row numbers, so a table serves in the place of hashing."""
    table = pl.repeat(None, (pl.concat([groups, among]).to_frame().max().item() or 0) + 1, dtype=pl.UInt32, eager=True)
    return table.scatter(among, pl.int_range(len(among), dtype=pl.UInt32, eager=True)).gather(groups)


def _spared(resembled: pl.Series) -> pl.Expr:
    """A surplus copy may be the only booking of a missing row, under the wrong key."""
    doubtful = (
        (pl.col("action") == Advice.VOID.value) & ~SOURCE & pl.col("group").is_in(resembled.drop_nulls().implode())
    )
    return pl.when(doubtful).then(pl.lit(Advice.REVIEW.value)).otherwise("action")


def _row_facts(terms: Terms, end: str = "") -> pl.Expr:
    """Not a row's time or other fields: an edited remark must not reopen an accepted finding."""
    own_id = pl.when(~pl.col(f"id{end}").str.starts_with("#")).then(f"id{end}")
    values = (f"{name}{end}" for name in ("key", "currency", *terms.shown_columns))
    return pl.concat_str(own_id, *values, separator="\x1f", ignore_nulls=True)


def _with_facts(pairs: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    pairs = pairs.with_columns(part=int(Part.PAIR), source_hash="hash", target_hash="hash_t")
    if not terms.with_facts:
        return pairs
    content = pl.col("hash").fill_null(0) + pl.col("hash_t").fill_null(0)
    return pairs.with_columns(
        facts=pl.concat_str(_row_facts(terms), _row_facts(terms, "_t"), separator="\x1e"), content=content
    )


def _of_pairs(pairs: pl.DataFrame, several: pl.DataFrame, terms: Terms) -> list[pl.DataFrame]:
    same_currency = pl.col("currency").eq_missing(pl.col("currency_t"))
    difference = pl.when(same_currency).then(AMOUNT - pl.col("amount_t")).otherwise(AMOUNT)
    pairs = pairs.with_columns(differs=differs(terms), difference=difference, when=pl.coalesce("time", "time_t"))
    common: dict[str, pl.Expr | str] = {"key": _KEY, "time": "when"}
    differing = pairs.filter("differs")
    stale = pl.col("group").is_in(_stale(differing, terms).implode()) & (pl.col("why") != Cause.UNMAPPED.value)
    young = stale & (pl.col("time") >= terms.reach.source_pending_from)
    cases = first_that_fits(
        (young, {"kind": Kind.PENDING, "cause": Cause.STALE, "said": Detail.stale}),
        (stale, {"kind": Kind.MISMATCH, "cause": Cause.STALE, "said": Detail.stale}),
        (True, {"kind": Kind.MISMATCH, "cause": "why", "said": Detail.differs}),
    )
    mismatches = items(
        differing.with_columns(why=why_differs(terms)),
        **common,
        **cases,
        amount="difference",
        value0=differences(terms),
    )

    with_copies = several.filter(PART == int(Part.TARGET_COPIES))["group"]
    altered = pairs.filter(pl.col("altered_t").is_not_null(), ~pl.col("group").is_in(with_copies.implode()))
    said = (
        pl.when(causes.by_excel(pl.col("key")) | causes.by_excel(pl.col("key_t")))
        .then(named(Detail.altered_by_excel))
        .otherwise(named(Detail.altered))
    )
    nothing = pl.col("difference") - pl.col("difference")
    # Not on a part of the group: the pair's money is on its mismatch, or within tolerance.
    respelled = items(
        altered,
        **common,
        part=pl.lit(-1),
        kind=named(Kind.ALTERED_KEY),
        cause="altered_t",
        amount=nothing,
        said=said,
        value0="key_t",
        value1="id_t",
    )

    agreeing = pairs.filter(~pl.col("differs"))
    summed = pl.col("group").is_in(
        several.filter(PART == int(Part.PAIR)).filter(pl.len().over("group") > 2)["group"].implode()
    )
    how = pl.coalesce("how_t", "how", pl.when(summed).then(named(Cause.BY_SUM)), named(Cause.BY_KEY))
    made = first_that_fits(
        (pl.col("how") == Cause.BY_RULE.value, {"said": Detail.by_rule, "value1": pl.col("rule").cast(pl.String)}),
        (pl.col("how") == Cause.BY_HAND.value, {"said": Detail.by_hand}),
        (pl.col("how") == Cause.BY_LIST.value, {"said": Detail.by_list}),
        (True, {"said": Detail.by_sum}),
    )
    agreeing = agreeing.with_columns(how=how)
    otherwise = agreeing.filter(pl.col("how") != Cause.BY_KEY.value)
    matched = items(
        otherwise,
        **common,
        **made,
        part=pl.lit(-1),
        kind=named(Kind.MATCHED),
        cause="how",
        amount="difference",
        value0="id_t",
    )
    off = agreeing.filter(pl.col("difference") != 0)
    tolerated = items(
        off,
        **common,
        kind=named(Kind.TOLERANCE),
        cause="how",
        amount="difference",
        said=named(Detail.tolerated),
        value0="amount_text",
        value1="amount_text_t",
    )
    return [mismatches, respelled, matched, tolerated]


def _stale(differing: pl.DataFrame, terms: Terms) -> pl.Series:
    """The groups whose document agrees with an earlier version of its source row."""
    source, found = terms.source, [differing["group"].clear()]
    documents = differing.select("group", pl.col("key"), *(name for name in differing.columns if name.endswith("_t")))
    for batch in source.earlier(terms.cells(source)) if source.earlier and len(differing) else ():
        earlier = normalised(keyed(batch, source).join(documents, on="key", how="semi"), source, terms)
        found.append(earlier.join(documents, on="key").filter(~differs(terms))["group"])
    return pl.concat(found)


def _of_copies(several: pl.DataFrame) -> pl.DataFrame:
    """One finding for each part of a group but its pair."""
    ids = pl.col("id").head(_MOST_IDS).str.join(", ") + pl.when(pl.len() > _MOST_IDS).then(pl.lit(", …")).otherwise(
        pl.lit("")
    )
    sides = several.group_by("group", "is_source").agg(
        count=pl.len(), ids=ids, alike=pl.col("alike").first(), altered=pl.col("altered").max(),
        spelling=pl.col("key").filter(pl.col("altered").is_not_null()).min(),
    )  # fmt: skip
    keys = several.group_by("group").agg(
        key=pl.coalesce(pl.col("key").filter(SOURCE).min(), pl.col("key").min(), pl.col("id").min())
    )
    whole = PART >= int(Part.SPLIT)
    parts = (
        several.filter(PART != int(Part.PAIR))
        .group_by("group", "part")
        .agg(
            amount=pl.when(AMOUNT.null_count() == 0, pl.col("currency").n_unique() == 1).then(SIGNED.sum()),
            currency=pl.col("currency").first(),
            is_source=SOURCE.sum() > (~SOURCE).sum(),
            time=pl.col("time").max(),  # it belongs to the day on which the surplus was written
            target_hash=pl.col("hash").filter(~SOURCE).last(),
        )
    )
    firsts = several.filter(SOURCE).group_by("group").agg(source_hash=pl.col("hash").first())
    parts = parts.join(sides, on=["group", "is_source"]).join(keys, on="group").join(firsts, on="group", how="left")
    cases = first_that_fits(
        (PART == int(Part.SPLIT), {"cause": Cause.SPLIT, "said": Detail.split}),
        (
            pl.col("altered").is_not_null() & ~whole,
            {"cause": "altered", "said": Detail.respelled_copies, "value2": "spelling"},
        ),
        (pl.col("alike") & SOURCE, {"cause": Cause.REPLAYED, "said": Detail.source_copies}),
        (pl.col("alike"), {"cause": Cause.REPLAYED, "said": Detail.target_copies}),
        (SOURCE, {"cause": Cause.CONFLICTING, "said": Detail.source_copies}),
        (True, {"cause": Cause.CONFLICTING, "said": Detail.target_copies}),
    )
    return items(parts, **cases, kind=named(Kind.DUPLICATE), side=causes.side_of(SOURCE), value0="count", value1="ids")


def _posted(
    listed: pl.DataFrame, live: pl.DataFrame, several: pl.DataFrame, outside: pl.DataFrame, terms: Terms
) -> Judged:
    lines = listed.filter(PART >= 0).select("group", "part", line="kind")
    by = [terms.column_of(fields) for fields in terms.totals_by]
    rows = live.select(
        "group", "part", "is_source", "key", "id", "time", "hash", "in_range", "amount", "currency", "rule", *by
    )
    place = pl.col("group") * len(Part) + PART.cast(pl.UInt32)
    rows = rows.with_columns(lines["line"].gather(_places(*(each.select(place).to_series() for each in (rows, lines)))))
    unsettled = listed.select("group", "kind").filter(pl.col("kind").is_in([*FINDINGS, Kind.PENDING]))
    settled = rows.filter(_places(rows["group"], unsettled["group"]).is_null())
    counted = settled.filter(SOURCE, "in_range")
    copies = (
        several.filter(pl.col("has_copies"))
        .group_by("group", "is_source")
        .agg(surplus=pl.min_horizontal((PART != int(Part.PAIR)).sum(), pl.col("in_range").sum()))
    )
    surplus = {
        role: int(copies.filter(own)["surplus"].sum()) for role, own in zip(Role, (SOURCE, ~SOURCE), strict=True)
    }
    others = [
        _by_group(rows.filter(~pl.col("in_range")), Kind.TIMING, -SIGNED),
        _by_group(outside, Kind.OUT_OF_SCOPE, SIGNED),
    ]
    if by:
        moved = pl.any_horizontal(pl.col(column).drop_nulls().n_unique().over("group") > 1 for column in by)
        others.append(_by_group(settled.filter(moved), Kind.MOVED, SIGNED))
    outside = outside.with_columns(line=named(Kind.OUT_OF_SCOPE))
    listed = _with_members(pl.concat([listed, *others]), live, several, terms)
    by_rule = counted["rule"].count()
    return Judged(
        listed,
        pl.concat([rows, outside.select(name for name in rows.columns if name != "part")], how="diagonal"),
        len(counted),
        by_rule,
        surplus,
    )


def _by_group(rows: pl.DataFrame, kind: Kind, amount: pl.Expr) -> pl.DataFrame:
    found = rows.group_by("group", "currency").agg(
        key=pl.coalesce(pl.col("key").filter(SOURCE).min(), pl.col("key").min(), pl.col("id").min()),
        value0=pl.col("id").min(),
        time=pl.col("time").min(),
        amount=pl.when(AMOUNT.count() > 0).then(amount.sum()),
        is_source=SOURCE.any(),
        source_hash=pl.col("hash").filter(SOURCE).min(),
        target_hash=pl.col("hash").filter(~SOURCE).min(),
    )
    said = {Kind.TIMING: Detail.timing, Kind.OUT_OF_SCOPE: Detail.out_of_scope, Kind.MOVED: Detail.moved}[kind]
    side = causes.side_of(SOURCE)
    return items(found, part=pl.lit(-1), kind=named(kind), cause=side, side=side, said=named(said))


def _with_members(listed: pl.DataFrame, live: pl.DataFrame, several: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Lists the rows of each group that isn't simply one key on each side. They are its facts, too."""
    odd = live.filter(pl.any_horizontal(pl.col("how", "altered").is_not_null())).select("group")
    rows = (
        live.join(odd, on="group", how="semi")
        .join(several, on="group", how="anti")
        .with_columns(action=pl.lit(None, pl.String))
    )
    rows = pl.concat([rows.sort("is_source", descending=True), several.select(rows.columns)])
    values = pl.concat_list(terms.shown_columns) if terms.shown_columns else pl.lit([], pl.List(pl.String))
    member = pl.struct(
        "action",
        causes.side_of(SOURCE).alias("side"),
        "id",
        "key",
        "time",
        as_money(AMOUNT).alias("amount"),
        values.alias("values"),
        "hash",
    )
    own_key = pl.coalesce("key", "id")
    groups = (
        rows.with_columns(member=member.cast(MEMBER), facts=_row_facts(terms))
        .group_by("group")
        .agg(
            members="member",
            keys=own_key.filter(SOURCE | ~SOURCE.any()).unique().sort(),
            all_facts=pl.col("facts").sort().str.join("\x1e"),
            all_content=pl.col("hash").sum(),
        )
    )
    if groups.is_empty():
        return listed.with_columns(members=pl.lit(None, pl.List(MEMBER)), keys=pl.lit(None, pl.List(pl.String)))
    listed = listed.join(groups, on="group", how="left")
    return listed.with_columns(
        facts=pl.coalesce("all_facts", "facts"), content=pl.coalesce("all_content", "content")
    ).drop("all_facts", "all_content")


def worth_keeping(listed: pl.DataFrame) -> pl.DataFrame:
    """Largest first. Millions of rows may be outside a `where`, and nobody opens more than the largest."""
    rank = pl.col("kind").cast(pl.Enum([each.value for each in Kind])).to_physical()
    # Ties go by key, so that the order doesn't depend on the rows'.
    order = listed.select(rank >= len(FINDINGS), -AMOUNT.abs().cast(pl.Float64), rank.alias("rank"), "key", "side")
    listed = listed[order.select(pl.arg_sort_by(order.columns, nulls_last=True)).to_series()]
    plentiful = pl.col("kind").is_in([Kind.OUT_OF_SCOPE, Kind.TIMING, Kind.TOLERANCE])
    if listed.select(plentiful.sum()).item() > limits.LISTED_ROWS:
        listed = listed.filter(~plentiful | (pl.int_range(pl.len()).over("kind") < limits.LISTED_ROWS))
    return listed.drop("group", "part")
