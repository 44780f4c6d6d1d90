"""`qsync suggest`: it finds the habits, and leaves every planted error a finding."""

import random
from decimal import Decimal

import pytest

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.setup_calls import Suggest
from qsync_tui.basics.errors import UsageError
from tests.simulations.exports import yuan
from tests.support.two_systems import payments, saved, vouchers_for

CONFIG = """\
timezone: Asia/Shanghai  # where the shops are
strategies:
  # exported each night
  shop: {file: shop.csv}
  books: {file: books.csv}
"""
BY_KEY = """\
reconciliations:
  fund:
    source: {strategy: shop, key: 单号, amount: 实收}
    target: {strategy: books, key: origin, amount: gross}
"""
NEW = Suggest("fund", ("shop", "books"))


async def staged(site, shop, books, more=""):
    saved(site.folder / "shop.csv", shop)
    saved(site.folder / "books.csv", books)
    site.path.write_text(CONFIG + more, "utf-8")
    await site.ask(Pull())


async def followed(site, shop, books, more=""):
    """The settings that were suggested, and the findings once they are saved."""
    await staged(site, shop, books, more)
    proposal = await site.ask(Suggest("fund", None if more else ("shop", "books"), write=True))
    findings = (await site.reconcile())["findings"]
    assert len(findings) == sum(each.after for each in proposal.findings)
    return {each.setting for each in proposal.suggestions}, findings


def by_key(findings):
    return sorted((each["key"], each["kind"]) for each in findings)


def by_amount(findings):
    return sorted((each["kind"], each["amount"]) for each in findings)


def month():
    """The books keep signed fen. Some payments are booked in two parts, some two in one voucher, some with no key."""
    shop, books = [], []
    for n, fen in enumerate(random.Random(4).sample(range(1000, 900_000), 240)):
        is_refund, pair = n % 7 == 3, n // 2
        facts = {"ccy": "USD" if pair % 11 == 5 else "CNY", "store": f"S{pair % 8}"}
        facts["at"] = f"2026-04-{pair % 28 + 1:02d} {pair % 12 + 8:02d}:30:00"
        key = f"P{n * 3:05d}"
        shop.append({"no": key, "paid": yuan(fen), "way": "退" if is_refund else "收"} | facts)
        voucher = {"origin": key, "fen": -fen if is_refund else fen} | facts
        if n % 20 == 4:
            books += [voucher | {"fen": 700}, voucher | {"fen": voucher["fen"] - 700}]
        elif n % 20 == 9:
            books[-1] |= {"origin": f"{books[-1]['origin']};{key}", "fen": books[-1]["fen"] + voucher["fen"]}
        else:
            books.append(voucher | {"origin": ""} if n % 20 == 14 else voucher)
    return shop, books


async def test_a_month_is_set_up_whole_and_its_errors_stay(newcomer):
    shop, books = month()
    of = {row["origin"]: row for row in books}
    books.remove(of["P00000"])
    books.append(of["P00003"])
    of["P00006"]["fen"] += 1
    of["P00009"]["fen"] *= -1
    of["P00012"]["fen"] -= 50  # one of two parts
    of["P00015"]["store"] = "S7"
    settings, findings = await followed(newcomer, shop, books)
    assert settings == {"time", "key", "amount", "unit", "sign", "compare", "key_separator", "many", "match"}
    wrong = [(f"P{n:05d}", "mismatch") for n in (6, 9, 12, 15)]
    assert by_key(findings) == [("P00000", "missing"), ("P00003", "duplicate"), *wrong]
    assert newcomer.written["reconciliations"]["fund"]["target"]["currency"] == "ccy"
    assert all(
        line in newcomer.path.read_text("utf-8") for line in ("# where the shops are", "  # exported each night")
    )


def statement_and_ledger():
    """No key in common. The ledger has a second account, books one receipt as its invoices, and reverses mistakes."""
    rng, bank, ledger = random.Random(2), [], []
    for day in range(1, 25):
        date, party = f"2026-04-{day:02d}", f"客户{day % 5}"
        parts = [rng.randrange(1000, 90_000) for _ in range(3)]
        supplier, paid = f"供应商{day % 3}", -rng.randrange(1000, 90_000)
        bank += [(date, party, sum(parts)), (date, supplier, paid)]
        ledger += [(date, "1002", party, "货款", fen) for fen in parts]
        ledger += [(date, "1002", supplier, "采购", paid), (date, "1001", "", "零售", rng.randrange(1000, 90_000))]
        if day % 8 == 0:
            ledger += [(date, "1002", "其他", "错账", day * 111), (date, "1002", "其他", "红冲", -day * 111)]
    return bank, ledger


def with_balances(lines, headings, plus, minus):
    balances, rows = {}, []
    for *cells, fen in lines:
        row = dict(zip(headings, cells, strict=True))
        account = row.get("科目")
        balances[account] = balances.get(account, 5_000_000) + fen
        rows.append(row | {plus: yuan(max(fen, 0)), minus: yuan(max(-fen, 0)), "余额": yuan(balances[account])})
    return rows


async def test_a_statement_and_a_ledger_get_their_balances_sums_and_reversals(newcomer):
    bank, ledger = statement_and_ledger()
    bank.append(("2026-04-25", "某人", 66_600))
    ledger[3] = (*ledger[3][:2], "客户9", *ledger[3][3:])  # booked to the wrong party
    misbooked = yuan(ledger[3][-1])
    settings, findings = await followed(
        newcomer,
        with_balances(bank, ("日期", "对方"), "贷方", "借方"),
        with_balances(ledger, ("日期", "科目", "往来", "摘要"), "借方", "贷方"),
    )
    assert settings == {"time", "balance", "amount", "where", "match", "sum", "reversal"}
    assert by_amount(findings) == [("extra", misbooked[1:]), ("missing", misbooked), ("missing", "666.00")]
    books = newcomer.written["strategies"]["books"]
    assert (books["amount"], books["balance"], books["account"]) == ({"plus": "借方", "minus": "贷方"}, "余额", "科目")


async def test_a_days_takings_less_a_fee_leave_the_day_that_is_short(newcomer):
    shop = [row | {"at": f"2026-04-{row['序号'] % 10 + 1:02d}", "门店": "S1"} for row in payments(60)]
    days = sorted({row["at"] for row in shop})
    nets = {
        day: round(sum(Decimal(row["实收"]) for row in shop if row["at"] == day) * Decimal("0.994"), 2) for day in days
    }
    nets[days[4]] -= 100
    _, findings = await followed(newcomer, shop, [{"date": day, "credited": nets[day]} for day in days])
    assert newcomer.written["reconciliations"]["fund"]["match"] == [{"sum": "source", "within": "0d", "fee": "0.6%"}]
    assert [(each["kind"], round(Decimal(each["amount"]))) for each in findings] == [("mismatch", 100)]


async def test_a_reversal_rule_is_not_offered_where_it_would_cancel_lost_payments(newcomer):
    shop = [row | {"at": "2026-04-02", "memo": "sale"} for row in payments(40)]
    books = [row | {"at": "2026-04-02", "memo": "sale"} for row in vouchers_for(shop)]
    for amount in ("3.00", "4.00"):
        books += [books[0] | {"origin": "", "gross": sign + amount, "memo": "void"} for sign in ("", "-")]
    shop += [shop[0] | {"单号": f"LOST{sign}1", "实收": f"{sign}9.00"} for sign in ("", "-")]
    settings, findings = await followed(newcomer, shop, books)
    assert "reversal" not in settings
    assert [key for key, kind in by_key(findings) if kind == "missing"] == ["LOST-1", "LOST1"]


async def test_codes_stay_text_and_a_wrong_one_is_a_finding(newcomer):
    codes = {"010": "no", "10": "{{ 7 * 7 }}", "a: b # c": "${HOME}", "~": "1.10"}
    shop = [row | {"类型": list(codes)[row["序号"] % 4]} for row in payments(80)]
    kinds = {row["单号"]: codes[row["类型"]] for row in shop}
    books = [row | {"kind": kinds[row["origin"]]} for row in vouchers_for(shop)]
    books[0]["kind"] = next(code for code in codes.values() if code != books[0]["kind"])
    _, findings = await followed(newcomer, shop, books)
    assert newcomer.written["mappings"] == {"类型": codes}
    assert by_key(findings) == [(books[0]["origin"], "mismatch")]


async def test_a_store_that_is_always_booked_as_another_is_no_code(newcomer):
    shop = [row | {"门店": f"S{row['序号'] % 3}"} for row in payments(60)]
    books = [row | {"branch": row["branch"].replace("S2", "S1")} for row in vouchers_for(shop)]
    settings, findings = await followed(newcomer, shop, books)
    assert ("mapping" in settings, len(findings)) == (False, 20)


@pytest.mark.parametrize("heading", ["实付(分)", "paid.fen"])
async def test_any_heading_can_stand_in_a_template(newcomer, heading):
    shop = payments(30)
    books = [{"origin": row["单号"], heading: int(Decimal(row["实收"]) * 100)} for row in reversed(shop)]
    assert await followed(newcomer, shop, books) == ({"key", "amount", "unit"}, [])


@pytest.mark.parametrize(("every", "settings", "left"), [(3, {"tolerance"}, 1), (30, set(), 5)])
async def test_a_cent_is_allowed_only_where_it_is_a_habit(newcomer, every, settings, left):
    shop = payments()
    books = vouchers_for(shop)
    for row in books[::every]:
        row["gross"] = Decimal(row["gross"]) + Decimal("0.01")
    books[1]["gross"] = Decimal(books[1]["gross"]) + Decimal("0.02")
    suggested, findings = await followed(newcomer, shop, books, BY_KEY)
    assert (suggested, len(findings)) == (settings, left)


async def test_a_reconciliations_own_lists_grow_and_keep_their_comments(newcomer):
    shop = [row | {"类型": "收付"[row["序号"] % 2], "at": "2026-04-02"} for row in payments(40)]
    books = [
        {"origin": row["单号"] if n % 4 else "", "gross": row["实收"], "branch": row["门店"], "at": row["at"]}
        | {"kind": {"收": "IN", "付": "OUT"}[row["类型"]]}
        for n, row in enumerate(shop)
    ]
    own = """\
    compare:
      # the auditor asked for this
      - {source: 类型, target: kind}  # and this
    match:
      - {same: [{source: 单号, target: gross}]}  # for the old till
"""
    settings, findings = await followed(newcomer, shop, books, BY_KEY + own)
    assert (settings, findings) == ({"time", "mapping", "match"}, [])
    written = newcomer.path.read_text("utf-8")
    assert all(comment in written for comment in ("# the auditor asked", "# and this", "# for the old till"))


async def test_only_the_settings_that_were_shown_and_wanted_are_written(newcomer):
    shop = payments(30)
    await staged(newcomer, shop, vouchers_for(shop))
    shown = await newcomer.ask(NEW)
    with pytest.raises(UsageError, match="Nothing was saved"):
        await newcomer.ask(Suggest("fund", NEW.strategies, ["compare"], write=True, shown=shown.id))
    assert newcomer.path.read_text("utf-8") == CONFIG
    await newcomer.ask(Suggest("fund", NEW.strategies, ["compare"], write=True))
    assert "compare" in shown.settings["reconciliations"]["fund"]
    assert "compare" not in newcomer.written["reconciliations"]["fund"]


async def test_the_share_of_keys_is_claimed_only_where_every_row_was_looked_at(newcomer, monkeypatch):
    shop = payments(600)
    await staged(newcomer, shop, vouchers_for(shop))
    for sample, words in ((1000, "100% of the smaller side"), (300, "in a sample of the rows")):
        monkeypatch.setattr("qsync_tui.suggest.proposal._SAMPLE_ROWS", sample)
        proposal = await newcomer.ask(Suggest("fund", ("shop", "books")))
        assert words in next(each.evidence for each in proposal.suggestions if each.setting == "key").text("en")


async def test_sides_with_nothing_in_common_are_refused(newcomer):
    others = [row | {"origin": f"V{row['row'] * 3}"} for row in vouchers_for(payments(30, seed=2))]
    await staged(newcomer, payments(30), others)
    with pytest.raises(UsageError, match=r"(?s)no sure key.*unique in books: row, origin"):
        await newcomer.ask(Suggest("fund", NEW.strategies, write=True))
    assert newcomer.path.read_text("utf-8") == CONFIG
