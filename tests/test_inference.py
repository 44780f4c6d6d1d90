"""`qsync diff` with no `--key`."""

import json
import shlex
from decimal import Decimal

import polars as pl
import pytest
from typer.testing import CliRunner

from qsync_tui.basics.errors import UsageError
from qsync_tui.cli.root_command import app
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.table import open_table
from qsync_tui.inference.outline import outline_of
from qsync_tui.inference.samples import Batches, sampled
from qsync_tui.reconcile.diff import Diff
from qsync_tui.reconcile.diff_guesses import diff_by_guess
from tests.simulations import exports
from tests.support.two_systems import payments, saved, vouchers_for

PAYMENTS = payments(60)
VOUCHERS = vouchers_for(PAYMENTS)


@pytest.fixture
def guess(tmp_path):
    def summary_of(source, target, **options):
        paths = saved(tmp_path / "a.csv", source), saved(tmp_path / "b.csv", target)
        return diff_by_guess(Diff(paths, [], **options))[1].summary

    return summary_of


def pairs(columns):
    return [(each.source, each.target) for each in columns]


def kinds(summary):
    return {group.kind.value: group.findings for group in summary.groups}


def each_with(rows, **values):
    return [row | values for row in rows]


def test_the_key_the_amount_and_the_rest_are_found_by_their_values(guess):
    vouchers = [VOUCHERS[0] | {"gross": "1.11"}, VOUCHERS[1] | {"branch": "S9"}, *VOUCHERS[3:]]
    summary = guess(PAYMENTS, each_with(vouchers, clerk="li"))
    inferred = summary.inferred
    assert pairs([*inferred.key, inferred.amount, *inferred.compare]) == [
        ("单号", "origin"),
        ("实收", "gross"),
        ("门店", "branch"),
    ]
    assert (inferred.not_compared.source, inferred.not_compared.target) == (["序号"], ["row", "clerk"])
    assert kinds(summary) == {"mismatch": 2, "missing": 1}


def test_the_printed_command_gives_the_same_result_whatever_the_headings_hold(tmp_path):
    source = [{"no. $(date)": row["单号"], "it's; paid": row["实收"], "-shop": row["门店"]} for row in PAYMENTS]
    target = [VOUCHERS[0] | {"branch": "S9"}, *VOUCHERS[2:]]
    files = [str(saved(tmp_path / "the shop's.csv", source)), str(saved(tmp_path / "b.csv", target))]
    guessed = json.loads(CliRunner().invoke(app, ["diff", *files, "--json"]).stdout)
    named = json.loads(CliRunner().invoke(app, [*shlex.split(guessed["inferred"]["command"])[1:], "--json"]).stdout)
    assert not named.get("inferred")
    assert len(named["findings"]) == 2
    assert (named["findings"], named["bridge"]) == (guessed["findings"], guessed["bridge"])


def test_debit_and_credit_are_one_amount(guess):
    source = [row | {"实收": f"-{row['实收']}"} if row["序号"] % 3 else row for row in PAYMENTS]
    target = [
        {"origin": row["单号"], "借方": "", "贷方": ""} | {"贷方" if row["序号"] % 3 else "借方": row["实收"]}
        for row in PAYMENTS
    ]
    summary = guess(source, target)
    assert (summary.verdict, summary.inferred.amount.target) == ("pass", "借方 − 贷方")


def test_a_document_and_its_line_are_one_key(guess):
    source = [{"bill": f"B{n // 3}", "pos": n % 3 + 1, "amount": f"{n % 5}.25"} for n in range(45)]
    summary = guess(source, [{"n": row["pos"], "of": row["bill"], "sum": row["amount"]} for row in source[:0:-1]])
    assert (pairs(summary.inferred.key), kinds(summary)) == ([("bill", "of"), ("pos", "n")], {"missing": 1})


def test_the_key_is_found_where_most_rows_are_missing(guess):
    assert kinds(guess(PAYMENTS, VOUCHERS[:6])) == {"missing": 54}


def test_an_option_that_is_given_replaces_only_its_own_guess(guess):
    vouchers = [VOUCHERS[0] | {"branch": "S9"}, *VOUCHERS[1:]]
    inferred = guess(each_with(PAYMENTS, fee="1.00"), each_with(vouchers, cut="1.00"), amount=("fee", "cut")).inferred
    assert pairs([inferred.amount, *inferred.compare]) == [("fee", "cut"), ("门店", "branch"), ("实收", "gross")]


@pytest.mark.parametrize(
    "booked",
    [lambda paid: paid * 100, lambda paid: -paid, lambda paid: paid + 1, lambda paid: "", lambda paid: "n/a"],
    ids=["in fen", "reversed", "more", "empty", "no number"],
)
def test_an_amount_that_never_agrees_is_no_pass(guess, booked):
    assert guess(PAYMENTS, [row | {"gross": booked(Decimal(row["gross"]))} for row in VOUCHERS]).verdict != "pass"


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ({"fee": "1.50"}, {}, "pass"),
        ({"fee": "1.50"}, {"charge": "2.50"}, "inconclusive"),
        ({"币种": "CNY"}, {"ccy": "USD"}, "fail"),
        ({"币种": "人民币"}, {"ccy": "USD"}, "inconclusive"),
        ({"币种": "人民币"}, {"ccy": "CNY"}, "pass"),
    ],
)
def test_other_money_and_currencies_pass_only_where_they_cannot_differ(guess, ours, theirs, verdict):
    assert guess(each_with(PAYMENTS, **ours), each_with(VOUCHERS, **theirs)).verdict == verdict


def test_a_copy_of_the_amount_does_not_hide_the_one_that_was_booked(guess):
    vouchers = [row | {"as_sent": row["gross"]} for row in VOUCHERS]
    vouchers[7]["gross"] = "1.11"
    assert kinds(guess(PAYMENTS, vouchers)) == {"mismatch": 1}


def test_the_amount_in_the_books_own_currency_is_no_difference(guess):
    foreign = PAYMENTS[0]["单号"]
    source = [row | {"ccy": "USD" if row["单号"] == foreign else "CNY"} for row in PAYMENTS]
    target = [row | {"ccy": "CNY", "local": row["gross"]} for row in VOUCHERS]
    target = [row | {"ccy": "USD", "local": "7.10"} if row["origin"] == foreign else row for row in target]
    assert guess(source, target).verdict == "pass"


def with_own_numbers(rows):
    return [row | {"origin": f"V{n * 7}"} for n, row in enumerate(rows)]


def test_row_counters_and_amounts_are_no_key(guess):
    with pytest.raises(UsageError, match=r"(?s)--key.*序号, 单号.*row, origin"):
        guess(PAYMENTS, with_own_numbers(VOUCHERS))


def test_two_systems_own_serial_numbers_are_no_key(guess):
    source = [{"id": f"D{n * 3 // 2}", "paid": row["实收"]} for n, row in enumerate(PAYMENTS)]
    target = [{"a": f"D{n * 4 // 3}", "b": n * 37 % 11 + 90} for n in range(60)]
    with pytest.raises(UsageError, match="--key"):
        guess(source, target)


def test_a_phone_that_comes_twice_is_no_key_whatever_stands_beside_it(guess):
    phones = {row["单号"]: f"139{row['序号'] % 57 * 7919:08d}" for row in PAYMENTS}
    source = [row | {"a": phones[row["单号"]]} for row in PAYMENTS]
    with pytest.raises(UsageError, match="--key"):
        guess(source, with_own_numbers([row | {"b": phones[row["origin"]]} for row in VOUCHERS]))


def test_a_large_side_is_read_only_until_partners_turn_up():
    rows = pl.DataFrame(payments(2000)).cast(pl.String)
    batches = rows.reverse().iter_slices(200)
    later = rows.slice(1000, 300).select(origin="单号", gross="实收")
    sample = sampled(Batches(2000, lambda _: batches), Batches(300, lambda _: [later]), rows=200)
    assert [link.names for link in outline_of(sample).key.links] == [("单号", "origin")]
    assert next(batches, None) is not None


@pytest.mark.parametrize("order", [pl.col("no").hash(), -pl.int_range(pl.len())], ids=["shuffled", "opposite"])
def test_customers_that_seldom_repeat_do_not_end_the_search_for_partners(order):
    n = pl.int_range(60_000)
    rows = pl.select(no=pl.format("SK{}", n * 7), name=pl.format("C{}x", n.hash(1) % 8000), paid=n.hash(2) % 9999 / 8)
    sides = rows.cast(pl.String), rows.cast(pl.String).sort(order)
    batches = (Batches(len(side), lambda _, side=side: side.iter_slices(1000)) for side in sides)
    key = outline_of(sampled(*batches, rows=1000)).key
    assert ([link.names for link in key.links], key.shared >= 300) == ([("no", "no")], True)


@pytest.mark.parametrize("wrap", ["", "`"])
def test_partners_are_found_at_the_far_end_of_a_file_in_the_opposite_order(tmp_path, monkeypatch, wrap):
    monkeypatch.setattr(file_limits, "BLOCK_BYTES", 20_000)
    rows = pl.DataFrame(payments(3000)).cast(pl.String)
    rows.reverse().with_columns(单号=wrap + pl.col("单号")).write_csv(tmp_path / "a.csv")
    rows.head(300).select(origin="单号", gross="实收").write_csv(tmp_path / "b.csv")
    tables = [open_table(tmp_path / name, []) for name in ("a.csv", "b.csv")]
    sample = sampled(*(Batches(table.rows, table.every_column) for table in tables), rows=200)
    key = outline_of(sample).key
    assert [link.names for link in key.links] == [("单号", "origin")]
    assert key.shared >= 100


async def test_seeded_exports_get_the_right_key_or_a_refusal(tmp_path):
    seeds = [5070, 6228, 8065, 8066, 9006, 9124, 10090, 11163, 12045, 12173, 13100, 13167, 15513, 16038, 16120]
    outcomes = await exports.run(tmp_path, [*seeds, 17030, 17410])
    assert outcomes == {"right key": 10, "refused": 1, "no key: refused": 5, "another key that is as good": 1}
