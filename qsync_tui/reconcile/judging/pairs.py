"""The lines for a group that has both sides: a mismatch, an altered key, a tolerated difference, or how it matched."""

import polars as pl

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.reconcile.compared_values import differences, differs, keyed, normalised, why_differs
from qsync_tui.reconcile.judging.causes import by_excel
from qsync_tui.reconcile.judging.finding_lines import NO_PART, first_that_fits, items, named, unless_empty, with_offer
from qsync_tui.reconcile.judging.members import with_facts
from qsync_tui.reconcile.judging.parts import AMOUNT, Part, is_in
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.terms import Terms
from qsync_tui.wording.sentences.finding_sentences import Detail

_UNKNOWN_KEY = pl.coalesce("unknown_key_t", "unknown_key")


def less_fees(pairs: pl.DataFrame) -> pl.DataFrame:
    """What the target should have is the source's amount less the fee."""
    if not (pairs["fee"].count() or pairs["fee_t"].count()):
        return pairs
    fee = pl.coalesce("fee", "fee_t")
    text = pl.format("{} = {} − {}", as_money(AMOUNT - fee), as_money(AMOUNT), as_money(fee))
    return pairs.with_columns(
        amount=pl.coalesce(AMOUNT - fee, AMOUNT), amount_text=pl.coalesce(text, "amount_text"), fee=fee
    )


@unless_empty
def lines_of_pairs(pairs: pl.DataFrame, several: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """`pairs` has each group's two sides in one row. `several` has the rows of those with more than one on a side."""
    is_mixed = pl.coalesce("currencies", "currencies_t").is_not_null()
    same_currency = pl.col("currency").eq_missing(pl.col("currency_t"))
    difference = pl.when(is_mixed).then(None).when(same_currency).then(AMOUNT - pl.col("amount_t")).otherwise(AMOUNT)
    pairs = pairs.with_columns(differs=differs(terms), difference=difference)

    agreeing = pairs.filter(~pl.col("differs"))
    whole = _with_how(agreeing.filter(_UNKNOWN_KEY.is_null()), several)
    return pl.concat(
        [
            _mismatches(with_facts(pairs.filter("differs"), terms), terms),
            _unknown_keys(with_facts(agreeing.filter(_UNKNOWN_KEY.is_not_null()), terms)),
            _altered_keys(with_facts(pairs.drop_nulls("altered_t"), terms), several),
            _matches(whole.filter(pl.col("how") != Cause.BY_KEY.value)),
            _tolerated(whole.filter(pl.col("difference") != 0)),
            _fees(pairs.filter(pl.col("fee") != 0)),
        ]
    )


def _lines(pairs: pl.DataFrame, **columns: pl.Expr | str) -> pl.DataFrame:
    # A side whose rows were added up has the `least` of them, and a list for its id.
    single_id = pl.when(pl.col("least").is_null()).then("id").otherwise("id_t")
    usual = {"key": pl.coalesce("key", "key_t", single_id), "time": pl.coalesce("time", "time_t")}
    return items(pairs, **(usual | {"amount": "difference"} | columns))


@unless_empty
def _mismatches(pairs: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    stale = pl.col("group").is_in(_stale(pairs, terms).implode()) & (pl.col("why") != Cause.UNMAPPED.value)
    young = pl.col("time") >= terms.reach.source_pending_from
    cases = first_that_fits(
        (stale & young, {"kind": Kind.PENDING, "cause": Cause.STALE, "said": Detail.stale}),
        (stale, {"kind": Kind.MISMATCH, "cause": Cause.STALE, "said": Detail.stale}),
        (_UNKNOWN_KEY.is_not_null(), {"kind": Kind.MISMATCH, "cause": "why", "said": Detail.differs_with_unknown_key}),
        (True, {"kind": Kind.MISMATCH, "cause": "why", "said": Detail.differs}),
    )
    pairs = pairs.with_columns(
        why=why_differs(terms), offer=pl.coalesce("offer", "offer_t"), offered=pl.coalesce("offered", "offered_t")
    )
    return _lines(with_offer(pairs), **cases, value0=differences(terms), value1=_UNKNOWN_KEY)


def _stale(differing: pl.DataFrame, terms: Terms) -> pl.Series:
    """The groups whose document agrees with an earlier version of its source row."""
    source, found = terms.source, [differing["group"].clear()]
    if differing.is_empty() or not source.earlier:
        return found[0]
    documents = differing.select("group", "key", pl.col("^.*_t$"))
    for batch in source.earlier(terms.cells(source)):
        earlier = normalised(keyed(batch, source).join(documents, on="key", how="semi"), source, terms)
        found.append(earlier.join(documents, on="key").filter(~differs(terms))["group"])
    return pl.concat(found)


@unless_empty
def _unknown_keys(pairs: pl.DataFrame) -> pl.DataFrame:
    lister = pl.when(pl.col("unknown_key_t").is_not_null()).then("id_t").otherwise("id")
    kind, cause = named(Kind.MISMATCH), named(Cause.UNKNOWN_KEY)
    return _lines(pairs, kind=kind, cause=cause, said=named(Detail.unknown_key), value0=lister, value1=_UNKNOWN_KEY)


@unless_empty
def _altered_keys(pairs: pl.DataFrame, several: pl.DataFrame) -> pl.DataFrame:
    """They have no money of their own: the pair's is on its mismatch, or within tolerance."""
    with_copies = several.filter(is_in(Part.TARGET_COPIES))
    altered = pairs.join(with_copies, on="group", how="anti")
    was_excel = by_excel(pl.col("key")) | by_excel(pl.col("key_t"))
    return _lines(
        altered,
        part=NO_PART,
        kind=named(Kind.ALTERED_KEY),
        cause="altered_t",
        amount=pl.col("difference") - pl.col("difference"),
        said=pl.when(was_excel).then(named(Detail.altered_by_excel)).otherwise(named(Detail.altered)),
        value0="key_t",
        value1="id_t",
    )


def _with_how(pairs: pl.DataFrame, several: pl.DataFrame) -> pl.DataFrame:
    summed = several.select("group", "part").filter(is_in(Part.PAIR, Part.CANCELLED)).filter(pl.len().over("group") > 2)
    by_sum = pl.when(pl.col("group").is_in(summed["group"].implode())).then(named(Cause.BY_SUM))
    return pairs.with_columns(how=pl.coalesce("how_t", "how", by_sum, named(Cause.BY_KEY)))


@unless_empty
def _matches(pairs: pl.DataFrame) -> pl.DataFrame:
    how = pl.col("how")
    made = first_that_fits(
        (how == Cause.BY_TOTAL.value, {"said": Detail.by_total}),
        (pl.col("rule").is_not_null(), {"said": Detail.by_rule, "value1": pl.col("rule").cast(pl.String)}),
        (how == Cause.BY_RULE.value, {"said": Detail.by_signature}),
        (how == Cause.BY_HAND.value, {"said": Detail.by_hand}),
        (how == Cause.BY_LIST.value, {"said": Detail.by_list}),
        (True, {"said": Detail.by_sum}),
    )
    return _lines(pairs, **made, part=NO_PART, kind=named(Kind.MATCHED), cause="how", value0="id_t")


@unless_empty
def _fees(pairs: pl.DataFrame) -> pl.DataFrame:
    made = {"kind": named(Kind.FEE), "cause": named(Cause.BY_TOTAL), "said": named(Detail.fee)}
    return _lines(pairs, **made, part=NO_PART, amount="fee", value0="id_t")


@unless_empty
def _tolerated(pairs: pl.DataFrame) -> pl.DataFrame:
    return _lines(
        pairs,
        kind=named(Kind.TOLERANCE),
        cause="how",
        said=named(Detail.tolerated),
        value0="amount_text",
        value1="amount_text_t",
    )
