"""From groups of rows to their findings. Every row that counts ends in exactly one line of the bridge.

group  side    key  amount  part           line
0      source  A    100.00  pair           (matched)
0      target  A    100.00  pair           (matched)
0      target  A    100.00  target copies  duplicate
3      source  B    50.00   pair           missing
4      target  X    7.00    pair           extra
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from qsync_tui.api.kinds import BY_RULES, FINDINGS, Cause, Kind, Role
from qsync_tui.basics import limits
from qsync_tui.basics.frames import lean
from qsync_tui.reconcile.compared_values import signature
from qsync_tui.reconcile.judging import causes, lookalikes, voids
from qsync_tui.reconcile.judging.copies import is_plain_total, parted
from qsync_tui.reconcile.judging.duplicates import duplicates
from qsync_tui.reconcile.judging.finding_lines import GROUP_KEY, NO_PART, items, named, unless_empty
from qsync_tui.reconcile.judging.members import with_facts, with_members
from qsync_tui.reconcile.judging.pairs import less_fees, lines_of_pairs
from qsync_tui.reconcile.judging.parts import (
    AMOUNT,
    PART,
    SIGNED,
    SOURCE,
    Part,
    in_a_group_with,
    in_groups_of,
    in_order,
    is_in,
    places_among,
    shares_its_side,
)
from qsync_tui.reconcile.judging.reversals import lines_of_reversals, with_reversals
from qsync_tui.reconcile.judging.sums import collapsed, rates_in_doubt, with_steady_numbers
from qsync_tui.reconcile.judging.unexplained import money_columns, unexplained_money
from qsync_tui.reconcile.numbers import size_of
from qsync_tui.reconcile.terms import Terms
from qsync_tui.wording.sentences.finding_sentences import Detail

_IN_SCOPE, _IN_RANGE = pl.col("in_scope"), pl.col("in_range")
_POSTED = ("group", "part", "is_source", "key", "id", "time", "hash", "in_range", "amount", "currency", "how", "fee")


@dataclass
class Judged:
    items: pl.DataFrame
    rows: pl.DataFrame  # each live row of a group in range, with the `line` that it is on; null where it is matched
    matched: int
    matched_by_rule: int
    surplus: dict[Role, int]
    rates_in_doubt: list[str]
    lacking: pl.DataFrame  # the groups in scope with no document
    money: pl.DataFrame  # that nothing explains
    bearers: pl.DataFrame  # the documents that bear a missing row's key

    def without(self, findings: pl.DataFrame) -> "Judged":
        """Leaves out the groups of all of the findings. Those are no part of what has `matched`."""
        stays = ~in_groups_of(findings)
        return replace(self, items=self.items.filter(stays), rows=self.rows.filter(stays))

    def joined_by(self, matching: Sequence["Judged"]) -> "Judged":
        """With more groups, none of which has a finding."""
        every = [self, *matching]
        return replace(
            self,
            items=pl.concat((each.items for each in every), how="diagonal"),
            rows=pl.concat(each.rows for each in every),
            matched=sum(each.matched for each in every),
            matched_by_rule=sum(each.matched_by_rule for each in every),
            rates_in_doubt=sorted({rate for each in every for rate in each.rates_in_doubt}),
        )


def judge_groups(everything: pl.DataFrame, companions: pl.Series, terms: Terms) -> Judged:
    """`companions` are the `row` numbers of documents that are no bookings."""
    alive = everything.filter(~pl.col("deleted")).with_columns(part=pl.lit(int(Part.PAIR), pl.Int32), netted=False)
    is_reversed = pl.col("how").eq_missing(Cause.BY_REVERSAL.value)
    cancelled = alive.filter(_IN_SCOPE, is_reversed).with_columns(part=pl.lit(int(Part.CANCELLED), pl.Int32))
    single, several = _by_size(alive.filter(_IN_SCOPE, ~is_reversed), terms)
    summed = collapsed(several.filter(is_in(Part.PAIR)), terms).select(single.columns)
    sides = lean(pl.concat([single, summed])).drop("node")
    pairs, lacking, unpaired = _side_by_side(sides)
    pairs = less_fees(pairs)
    lacking = with_facts(lacking, terms)
    live = pl.concat([single, several.select(single.columns), cancelled])

    outside = alive.filter(~_IN_SCOPE)
    is_booking = ~pl.col("row").is_in(companions.implode())
    could_matter = len(lacking) > 0 or several.select(is_in(Part.TARGET_COPIES).any()).item()
    bookings = pl.concat([live, outside]).select(money_columns(terms)).filter(is_booking, could_matter)
    money = unexplained_money(bookings, pairs, terms)
    bearers = lookalikes.key_bearers(lacking, money.head(len(money) if len(lacking) else 0), everything, terms)
    lacking = lookalikes.with_lookalikes(lacking, money, bearers, terms)
    spared = lookalikes.spared_copies(lacking, money, terms)
    several = voids.checked(several, bookings.filter(~SOURCE, ~_IN_SCOPE), spared, terms)

    lines = pl.concat(
        [
            lines_of_pairs(pairs, several, terms),
            causes.without_target(lacking, terms),
            causes.without_source(with_facts(unpaired, terms), everything, lacking, terms),
            duplicates(several, terms),
            lines_of_reversals(cancelled),
        ]
    )
    if not everything["in_range"].all():
        in_range = everything.filter(_IN_RANGE, _IN_SCOPE, SOURCE | ~pl.col("deleted")).select("group")
        lines = lines.join(in_range, on="group", how="semi")
        live = live.join(in_range, on="group", how="semi")

    rows = _on_their_lines(live, lines, terms)
    settled = rows.filter(places_among(rows["group"], unsettled(lines)["group"]).is_null())
    counted = settled.filter(SOURCE, _IN_RANGE, ~is_reversed)
    outside = outside.select(_posted(terms)).filter(_IN_RANGE).with_columns(line=named(Kind.OUT_OF_SCOPE))
    lines = pl.concat([lines, _other_lines(rows, settled, outside, terms)])
    return Judged(
        items=with_members(lines, live, several, terms),
        rows=pl.concat([rows, _fee_postings(rows), outside.drop("part")], how="diagonal"),
        matched=len(counted),
        matched_by_rule=len(counted.filter(pl.col("how").is_in(BY_RULES))),
        surplus=_surplus(several),
        rates_in_doubt=list(rates_in_doubt(several.join(settled, on="group", how="semi"), terms)),
        lacking=lacking,
        money=money,
        bearers=bearers,
    )


def unsettled(lines: pl.DataFrame) -> pl.DataFrame:
    """The `group` of each line that keeps its rows from counting as matched."""
    return lines.select("group", "kind").filter(pl.col("kind").is_in([*FINDINGS, Kind.PENDING]))


def _by_size(rows: pl.DataFrame, terms: Terms) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of groups with at most one on each side, and those of the others with their parts and advice."""
    is_crowded = rows.select(in_a_group_with(shares_its_side(rows))).to_series()
    several = rows.filter(is_crowded).with_columns(order=signature(terms))
    is_total = several.select(is_plain_total()).to_series()
    totals = with_steady_numbers(several.filter(is_total), terms)
    several = with_reversals(in_order(several.filter(~is_total)), terms)
    standing = with_steady_numbers(several.filter(~is_in(Part.CANCELLED)), terms)
    standing = voids.advised(parted(standing, terms), terms)
    several = pl.concat([standing, several.filter(is_in(Part.CANCELLED)), totals], how="diagonal")
    return rows.filter(~is_crowded), in_order(several)


def _side_by_side(sides: pl.DataFrame) -> list[pl.DataFrame]:
    """The groups with both sides, with only the source, and with only the target. The target's columns end in `_t`.

    By gathering, since a join would write out every column that holds a single value.
    """
    places = sides.select("group", "is_source").with_row_index()
    ours, theirs = places.filter(SOURCE), places.filter(~SOURCE)
    partners = theirs["index"].gather(places_among(ours["group"], theirs["group"]))
    has_partner, has_partner_t = partners.is_not_null(), places_among(theirs["group"], ours["group"]).is_not_null()
    targets = sides.rename(lambda name: name if name == "group" else f"{name}_t")
    both = sides[ours["index"].filter(has_partner)].hstack(targets.drop("group")[partners.drop_nulls()])
    alone = sides[ours["index"].filter(~has_partner)], targets[theirs["index"].filter(~has_partner_t)]
    found = [both, *(pl.concat([both.clear(), each], how="diagonal") for each in alone)]
    return [each.with_columns(part=int(Part.PAIR), source_hash="hash", target_hash="hash_t") for each in found]


def _posted(terms: Terms) -> list[str]:
    return [*_POSTED, *map(terms.column_of, terms.shared)]


def _on_their_lines(live: pl.DataFrame, lines: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    lines = lines.filter(PART >= 0)
    rows = live.select(_posted(terms))
    place = pl.col("group") * len(Part) + PART.cast(pl.get_index_type())
    places = places_among(rows.select(place).to_series(), lines.select(place).to_series())
    return rows.with_columns(line=lines["kind"].gather(places))


def _fee_postings(rows: pl.DataFrame) -> pl.DataFrame:
    """A fee is moved from its group's line to a line of its own, by two postings in the target that cancel.

    It falls in the range that has the document, and in any other is a matter of timing.
    """
    fees = rows.filter(pl.col("fee") != 0).drop("in_range")
    documents = rows.filter(~SOURCE).join(fees, on="group", how="semi").group_by("group").agg(due=_IN_RANGE.any())
    fees = fees.join(documents, on="group").with_columns(is_source=False, in_range=True, is_fee=True)
    own_line = pl.when("due").then(named(Kind.FEE)).otherwise(named(Kind.TIMING))
    moved = [fees.with_columns(amount="fee"), fees.with_columns(amount=-pl.col("fee"), line=own_line)]
    return pl.concat(moved).drop("due")


def _surplus(several: pl.DataFrame) -> dict[Role, int]:
    surplus = pl.min_horizontal((~is_in(Part.PAIR)).sum(), _IN_RANGE.sum())
    copies = several.filter("has_copies").group_by("group", "is_source").agg(surplus=surplus)
    return {role: int(copies.filter(is_source=role is Role.SOURCE)["surplus"].sum()) for role in Role}


def _other_lines(rows: pl.DataFrame, settled: pl.DataFrame, outside: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The lines of the bridge that are no findings."""
    found = [
        _by_group(_largest(rows.filter(~_IN_RANGE), limits.LISTED_ROWS), Kind.TIMING, -SIGNED),
        _by_group(_largest(outside, limits.LISTED_OUT_OF_SCOPE), Kind.OUT_OF_SCOPE, SIGNED),
    ]
    if terms.totals_by:
        values = (pl.col(terms.column_of(fields)).drop_nulls().n_unique().over("group") for fields in terms.totals_by)
        found.append(_by_group(settled.filter(pl.max_horizontal(values) > 1), Kind.MOVED, SIGNED))
    return pl.concat(found)


def _largest(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """The groups whose lines could be `worth_keeping`."""
    if len(rows) <= most:
        return rows
    sizes = rows.select("group", "currency", amount=SIGNED).group_by("group", "currency").sum()
    sizes = sizes.with_columns(size_of(AMOUNT))
    return rows.filter(in_groups_of(sizes.filter(AMOUNT >= AMOUNT.top_k(most).min())))


@unless_empty
def _by_group(rows: pl.DataFrame, kind: Kind, amount: pl.Expr) -> pl.DataFrame:
    found = rows.group_by("group", "currency").agg(
        key=GROUP_KEY,
        value0=pl.col("id").min(),
        time=pl.col("time").min(),
        amount=pl.when(AMOUNT.count() > 0).then(amount.sum()),
        is_source=SOURCE.any(),
        source_hash=pl.col("hash").filter(SOURCE).min(),
        target_hash=pl.col("hash").filter(~SOURCE).min(),
    )
    said = {Kind.TIMING: Detail.timing, Kind.OUT_OF_SCOPE: Detail.out_of_scope, Kind.MOVED: Detail.moved}[kind]
    side = causes.side_of(SOURCE)
    return items(found, part=NO_PART, kind=named(kind), cause=side, side=side, said=named(said))


def worth_keeping(lines: pl.DataFrame) -> pl.DataFrame:
    """Largest first. Millions of rows may be outside a `where`, and nobody opens more than the largest."""
    is_match = lines["kind"] == Kind.MATCHED.value
    if is_match.sum() > limits.LISTED_ROWS:  # they have no size to sort by, and sorting would copy all their members
        return pl.concat([worth_keeping(lines.filter(~is_match)), lines.filter(is_match)])
    rank = pl.col("kind").cast(pl.Enum([each.value for each in Kind])).to_physical()
    # Ties go by key, so that the order doesn't depend on the rows'.
    order = lines.select(rank >= len(FINDINGS), -size_of(AMOUNT), rank.alias("rank"), "key", "side", "currency")
    lines = lean(lines)[order.select(pl.arg_sort_by(order.columns, nulls_last=True)).to_series()]
    plentiful = pl.col("kind").is_in([Kind.OUT_OF_SCOPE, Kind.TIMING, Kind.TOLERANCE])
    if lines.select(plentiful.sum()).item() <= limits.LISTED_OUT_OF_SCOPE:
        return lines
    most = pl.when(kind=Kind.OUT_OF_SCOPE.value).then(limits.LISTED_OUT_OF_SCOPE).otherwise(limits.LISTED_ROWS)
    return lines.filter(~plentiful | (pl.int_range(pl.len()).over("kind") < most))
