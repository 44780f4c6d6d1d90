"""Holding a strategy's staged rows to their own running balance. Each break in it is a gap."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from qsync_tui.api.kinds import DoubtCode, Status
from qsync_tui.api.protocol import encode
from qsync_tui.basics.digests import digest
from qsync_tui.config.model import Config
from qsync_tui.connectors.source import StatedBalance
from qsync_tui.context import Context
from qsync_tui.grammars.amounts import money
from qsync_tui.grammars.cells import BETWEEN_ITEMS, UNREADABLE, Cell
from qsync_tui.grammars.signed_amounts import read_signed
from qsync_tui.grammars.spans import ALL_TIME, Span
from qsync_tui.grammars.times import midnight, next_midnight, show_time
from qsync_tui.pull.chains import chains_of, read_balances
from qsync_tui.pull.coverage import Stretch
from qsync_tui.pull.state import Balances, balances_of, load_state, staging_of
from qsync_tui.pull.stated_ends import not_reached
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import Doubt, raise_doubt
from qsync_tui.wording.messages import Message, Plain, joined
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.pull_sentences import Balance

_MOST_BREAKS = 20  # past this they are one gap, and likelier a wrong setting than lost lines


def account_rows(
    cursor: Cursor, config: Config, name: str, where: Mapping[str, Sequence[str]] | None = None
) -> pl.DataFrame:
    """The live rows of the history, as `chains_of` takes them.

    With `where`, they are in no order and lack their balances, and are those of the accounts that have a row that fits.
    """
    strategy = config.strategy(name)
    assert strategy.amount and strategy.balance
    fields = (*config.balance_fields(name), *(where or ()))
    column = {field: f"cell{config.cells[name].index(Cell(field))}" for field in fields}
    wanted = {"strategy": name, "columns": sorted({*column.values()}), "start": config.start_of(name)}
    rows = cursor.frame("balances.rows", **wanted, in_order=where is None)
    rows = _with_accounts(
        rows, [column[field] for field in strategy.account], column.get(config.currency_of(name) or "")
    )
    if where:
        fits = [pl.col(column[field]).fill_null("").is_in(values) for field, values in where.items()]
        rows = rows.filter(pl.col("account").is_in(pl.col("account").filter(fits).unique().implode()))

    amounts = read_signed([rows[column[field]] for field in strategy.amount.fields], strategy.amount.signs)
    # A line with no amount at all only carries the balance forward.
    rows = rows.with_columns(amount=pl.when(amounts.text == "").then(0).otherwise(amounts.number))
    if where is not None:
        return rows.select("hash", "time", "currency", "account", "amount")
    balance = rows[column[strategy.balance]]
    return rows.select(
        "id",
        "hash",
        "time",
        "currency",
        "account",
        "amount",
        place=pl.int_range(pl.len()),
        balance=read_balances(balance, rows["amount"]),
        amount_text=amounts.text,
        balance_text=balance.fill_null(""),
    )


def _with_accounts(rows: pl.DataFrame, columns: list[str], currency: str | None) -> pl.DataFrame:
    code = (
        pl.col(currency).str.strip_chars().str.to_uppercase().replace("", None) if currency else pl.lit(None, pl.String)
    )
    parts = [pl.col(each).fill_null("") for each in (*columns, "currency")]
    return rows.with_columns(currency=code).with_columns(account=pl.concat_str(parts, separator=BETWEEN_ITEMS))


def check_balances(context: Context, name: str) -> None:
    """Unless nothing has changed since the last time."""
    config, strategy = context.config, context.config.strategy(name)
    if not strategy.balance:
        return
    with context.database.read() as cursor:
        settings = (
            staging_of(config, name),
            strategy.amount and strategy.amount.name,
            strategy.balance,
            strategy.account,
        )
        saved = load_state(cursor, config, name).saved
        stated = saved.balances if saved else ()
        last_change = cursor.number("records.last_change", strategy=name)
        basis = digest(last_change, settings, config.start_of(name), encode(stated).decode())
        if balances_of(cursor, name).basis == basis:
            return
        rows = account_rows(cursor, config, name)
    # A line that moves no money needs no balance.
    rows = rows.filter(pl.col("amount").ne_missing(0) | (pl.col("balance_text").str.strip_chars() != ""))
    is_readable = pl.col("amount").is_not_null() & pl.col("balance").is_not_null()
    chains = chains_of(rows.filter(is_readable))
    unreadable = rows.filter(~is_readable)
    breaks = _unreadable(config, unreadable) + _breaks(config, chains.breaks, unreadable)
    if stated and unreadable.is_empty():
        breaks += _stated_otherwise(not_reached(stated, rows, chains))
    openings = {account: money(opening) for account, opening in chains.openings.iter_rows()}
    with context.database.write() as cursor:
        cursor.run("balances.drop_open_doubts", name=name)
        gaps = [_as_gap(cursor, name, span, doubt, alone=len(breaks) == 1) for span, doubt in breaks]
        unaccounted = chains.breaks.select("account", "time_next", pl.col("amount").cast(pl.String)).rows()
        found = Balances(basis, gaps, openings, unaccounted)
        cursor.run("balances.save", strategy=name, found=encode(found).decode())


def _as_gap(cursor: Cursor, name: str, span: Span, doubt: Doubt, *, alone: bool) -> Stretch:
    raise_doubt(cursor, name, doubt)
    return Stretch(*span, Status.GAP, doubt.asked_of(name, alone=alone), facts=doubt.facts)


def _days_of(config: Config, *times: int | None) -> Span:
    """Whole days, since the other side may date a row by its day alone."""
    if not all(times):
        return ALL_TIME
    known = [time or 0 for time in times]
    return Span(midnight(min(known), config.zone), next_midnight(max(known), config.zone))


def _named(config: Config, id: str | None, time: int | None) -> Message:
    return joined(filter(None, [id, time and show_time(time, config.zone, "%Y-%m-%d")]), ", ")


def _unreadable(config: Config, rows: pl.DataFrame) -> list[tuple[Span, Doubt]]:
    if rows.is_empty():
        return []
    id, time, amount, text, balance = rows.select("id", "time", "amount", "amount_text", "balance_text").row(0)
    as_written = f"{money(amount) if text is None else text} → {balance}".replace(UNREADABLE, "")
    said = Balance.no_number(len(rows), _named(config, id, time), as_written)
    times = rows.select(pl.col("time").fill_null(0).min(), last=pl.col("time").max()).row(0)
    return [(_days_of(config, *times), Doubt(DoubtCode.BALANCE, digest(sorted(rows["hash"])), said))]


def _breaks(config: Config, breaks: pl.DataFrame, unreadable: pl.DataFrame) -> list[tuple[Span, Doubt]]:
    """A row that was left out as unreadable has its own gap, and makes no second one."""
    beside = breaks.join(unreadable.head(_MOST_BREAKS).select("account", at="time"), on="account")
    explained = beside.filter(pl.col("at").fill_null(0).is_between("time", "time_next"))
    breaks = breaks.join(explained, on=["account", "balance", "balance_next"], how="anti")
    found = [_break(config, row) for row in breaks.head(_MOST_BREAKS).iter_rows(named=True)]
    if len(breaks) <= _MOST_BREAKS:
        return found
    said = joined([Balance.many_breaks(len(breaks)), found[0][1].said], Plain.semicolon)
    times = breaks.select(
        pl.min_horizontal("time", "time_next").min(), last=pl.max_horizontal("time", "time_next").max()
    )
    facts = digest(breaks.select("account", "balance", "balance_next").write_csv())
    return [(_days_of(config, *times.row(0)), Doubt(DoubtCode.BALANCE, facts, said))]


def _stated_otherwise(stated: Sequence[StatedBalance]) -> list[tuple[Span, Doubt]]:
    found = []
    for each in stated[:_MOST_BREAKS]:
        said = Balance.opens_otherwise if each.is_opening else Balance.closes_otherwise
        facts = digest(each.is_opening, each.figures)
        found.append((ALL_TIME, Doubt(DoubtCode.BALANCE, facts, said(each.file, str(each.line), each.figures[-1]))))
    return found


def _break(config: Config, row: dict[str, Any]) -> tuple[Span, Doubt]:
    account = row["account"].replace(BETWEEN_ITEMS, " ").strip()
    before, after = _named(config, row["id"], row["time"]), _named(config, row["id_next"], row["time_next"])
    balances = money(row["balance"]), money(row["balance_next"])
    said = Balance.broken(money(row["amount"]), before, after, *balances)
    doubt = Doubt(
        DoubtCode.BALANCE, " ".join([account, *balances]), General.labelled(account, said) if account else said
    )
    return _days_of(config, row["time"], row["time_next"]), doubt
