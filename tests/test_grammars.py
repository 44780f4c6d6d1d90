"""One grammar for numbers and one for dates: a value alone, a column, `diff` and `reconcile` all agree."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from qsync_tui.api.story_calls import Explain
from qsync_tui.basics.errors import QsyncError
from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.date_columns import read_times, spelled_alike
from qsync_tui.grammars.mapping_rule import unmapped_among
from qsync_tui.grammars.times import row_time, to_ms
from qsync_tui.grammars.unicode_forms import in_form
from tests.support.clock import at
from tests.support.diffing import Diffed
from tests.support.site import findings

SHANGHAI = ZoneInfo("Asia/Shanghai")


def test_amounts_with_a_side_or_a_remark():
    meant = {
        "35.50 CR": "35.50",
        "35.50DR": "-35.50",
        "£1,200.00 Dr.": "-1200",
        "35,50 EUR dr": "-35.50",
        "88.00(已退款8.00)": "88",
        "88.00（已全额退款）": "88",
        "+ 19.90": "19.90",
        "- 1,200.50": "-1200.50",
        "- -5": None,
        "-35.50 CR": None,
        "(35.50) DR": None,
        "CR001": None,
        "35.50 IDR": None,
    }
    numbers = [number and Decimal(number) for number in meant.values()]
    assert list(map(read_number, meant)) == numbers == read_numbers(pl.Series(list(meant))).number.to_list()


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-13 15:05",
        " 2026/3/13 15:05:00.000 ",
        "2026年3月13日15:05",
        "2026年03月13日 15时05分00秒",
        "2026年3月13日下午3点5分",
        "2026/3/13 下午3:05",
        "13/03/2026 15:05",
        "3/13/2026, 3:05:00 PM",
        "13.03.2026 15:05",
        "13-MAR-26 15:05",
        "March 13th, 2026 3:05 pm",
        "Fri, 13 Mar 2026 07:05:00 GMT",
        "2026-03-13T08:05:00 +0100",
        "20260313 15:05:00",
        "202603131505",
        "1773385500",
        "1773385500000.0",
        "46094.6284722222",
    ],
)
def test_one_time_in_every_spelling(text):
    instant = to_ms(datetime(2026, 3, 13, 15, 5, tzinfo=SHANGHAI))
    assert row_time(text, SHANGHAI) == instant == read_times(pl.Series([text]), SHANGHAI).item()


@pytest.mark.parametrize(
    ("texts", "days"),
    [
        (["02/03/2026", "13/03/2026"], ["03-02", "03-13"]),
        (["02/03/2026", "02/13/2026"], ["02-03", "02-13"]),
        (["02/03/2026", "03/03/2026", "", None, "31/02/2026"], [None, "03-03", None, None, None]),
        (["02/03/2026", "13/03/2026", "03/14/2026"], [None, "03-13", "03-14"]),
        (["02.03.2026"], ["03-02"]),
        (["02.03.26", "13.03.26"], ["03-02", "03-13"]),
        (["26/03/02", "26/03/13"], ["03-02", "03-13"]),
        (["26/03/13", "1.2.10", "2 Marble 2026"], [None, None, None]),
    ],
)
def test_a_column_settles_the_order_of_its_dates_or_leaves_them_unread(texts, days):
    meant = [day and to_ms(datetime.fromisoformat(f"2026-{day}T00:00Z")) for day in days]
    assert read_times(pl.Series(texts), UTC).to_list() == meant


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe"])
def test_a_column_is_read_as_each_of_its_values_is(zone):
    chance, zone = random.Random(zone), ZoneInfo(zone)
    forms = ["%Y-%m-%d %H:%M:%S.%f", "%Y/%m/%d %I:%M %p", "%d %b %Y %H:%M-03:30", "%Y%m%d%H", "%Y%m%d", "%s.%f", "%s"]
    texts = []
    for _ in range(4000):
        clocks_change = chance.choice([datetime(2026, 3, 29), datetime(2026, 4, 5), datetime(2026, 10, 25)])
        letters = list(f"{clocks_change + timedelta(seconds=chance.random() * 14_400):{chance.choice(forms)}}")
        if chance.random() < 0.5:
            letters[chance.randrange(len(letters))] = chance.choice(["", *"019:.,- TZ日٣\n"])
        texts.append("".join(letters))
    instants = read_times(pl.Series(texts), zone)
    assert dict(zip(texts, instants, strict=True)) == {text: row_time(text, zone) for text in texts}
    assert instants.count() > 2000


@pytest.mark.parametrize("time_format", ["%d|%m|%Y %H:%M:%S", "%Y:%m:%d %I%p %M:%S", "%d|%m|%Y %H%M%S"])
def test_a_column_with_a_time_format_is_read_as_each_of_its_values_is(time_format):
    zone = ZoneInfo("Europe/Berlin")
    texts = [f"{datetime(2026, 3, 29, 1) + timedelta(seconds=37 * step):{time_format}}" for step in range(300)]
    texts += [None, "", "1:02:03", *(texts[9][:-2] + ending for ending in ("5", "60", "61", "07 ", "007"))]
    instants = read_times(pl.Series(texts), zone, time_format)
    assert instants.to_list() == [row_time(text, zone, time_format) for text in texts]
    assert instants.count() > 300


@pytest.fixture
def differing(site):
    """The rows that differ between two columns, on which `diff` and `reconcile` must agree."""

    async def differing(ours, theirs, kinds=("auto",)):
        for name, values in (("ours", ours), ("theirs", theirs)):
            rows = "".join(f"K{number};{value}\n" for number, value in enumerate(values))
            (site.folder / f"{name}.csv").write_text(f"no;value\n{rows}", "utf-8")
            site.config["strategies"][name] = {"file": f"{name}.csv", "key": "no"}
        answers = []
        for kind in kinds:
            site.config["reconciliations"] = {
                "fund": {
                    "source": {"strategy": "ours", "key": "no"},
                    "target": {"strategy": "theirs", "key": "no"},
                    "compare": [{"source": "value", "target": "value", "as": kind}],
                }
            }
            await site.pull("ours")
            await site.pull("theirs")
            answers.append(findings(await site.reconcile(pull=False)))
        paths = site.folder / "ours.csv", site.folder / "theirs.csv"
        answers.append(findings(Diffed(*paths, [("no", "no")], [("value", "value")])))
        keys = [[key for _, key, _ in answer] for answer in answers]
        assert keys[1:] == keys[:-1]
        return keys[0]

    return differing


DAYS = ["2026-03-02", "2026-03-13", "2026-04-01"]


@pytest.mark.parametrize(
    "theirs",
    [
        ["02/03/2026", "13/03/2026", "04/01/2026"],
        ["3/2/26", "3/13/26", "1/4/26"],
        ["20260302", "20260313", "20260104"],
        ["46083", "46094", "46026"],
    ],
)
async def test_diff_and_reconcile_read_dates_alike(differing, theirs):
    assert await differing(DAYS, theirs, ("auto", "time")) == ["K2"]


async def test_explain_shows_a_date_as_the_judge_read_it(site, differing):
    await differing(DAYS, ["02/03/2026", "13/03/2026", "04/01/2026"], ["time"])
    told = [await site.ask(Explain(key, within="fund")) for key in ("K0", "K2")]
    assert [each.stories[0].fields[0].differs for each in told] == [False, True]


async def test_the_same_ambiguous_dates_on_both_sides_agree(differing):
    assert await differing(["02/03/2026", "13/03/2026"], ["2/3/2026", "04/03/2026"], ("auto", "time")) == ["K1"]


async def test_dates_that_nothing_settles_are_refused_by_reconcile_too(differing):
    with pytest.raises(QsyncError, match="01/04/2026 could have its day or its month first"):
        await differing(DAYS, ["02/03/2026", "03/03/2026", "01/04/2026"])


async def test_times_are_compared_to_their_last_digit_and_with_their_offsets(differing):
    ours = ["2026-03-02 10:00:00.5", "2026-03-02 10:00:00.000000001", "2026-03-02T10:00+08:00", "2026-03-02T10:00Z"]
    theirs = ["2026-03-02T10:00:00.500", "2026-03-02 10:00:00", "2026-03-02T02:00:00Z", "2026-03-02 10:00"]
    assert await differing(ours, theirs) == ["K1", "K3"]


async def test_a_files_own_time_is_read_by_its_column(site):
    (site.folder / "bank.csv").write_text("no,day\nA,02/05/2026\nB,13/04/2026\n")
    site.config["strategies"]["bank"] = {"file": "bank.csv", "key": "no", "time": "day"}
    await site.pull("bank")
    times = await site.sql("select epoch_ms(time) from records order by key")
    assert times == [[at("2026-05-02 00:00")], [at("2026-04-13 00:00")]]


@pytest.mark.parametrize("form", ["CHF {}", "{} HKD", "R$ {}", "₹{}", "￥{}", "{} CR"])
@pytest.mark.costly
async def test_every_mark_is_read_alike_among_decimal_commas(differing, form):
    theirs = [form.format(number) for number in ("1.200", "35,50", "1.200")]
    assert await differing(["1200", "35.50", "1.2"], theirs, ("auto", "decimal")) == ["K2"]


async def test_a_credit_is_negative_only_where_debits_have_no_mark(differing):
    assert await differing(["88", "-35.50", "0"], ["88.00 CR", "35.50 DR", "0.00"]) == []
    assert await differing(["88", "-35.50", "35.50"], ["88.00", "35.50 CR", "35.50 CR"]) == ["K2"]


@pytest.mark.parametrize("zone", [SHANGHAI, ZoneInfo("Europe/Berlin")])
def test_a_column_in_the_commonest_spelling_is_read_as_each_of_its_values_is(zone):
    days = ["2026-03-29", "2026-10-25", "2026-02-29", "2026-13-01", "1969-12-31", "0001-01-01", "9999-12-31"]
    texts = [f"{day} {clock}" for day in days for clock in ("00:00:00", "02:30:59", "23:59:59")]
    for column in (texts, [*texts, "2026-03-13 23:59:60"], [*texts, "0000-01-01 00:00:00"], [*texts, None]):
        assert read_times(pl.Series(column), zone).to_list() == [row_time(text, zone) for text in column]


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_no_text_that_would_change_is_spared_its_normal_form(form):
    characters = [chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000]
    texts = pl.Series([before + each for before in ("e", "か") for each in characters] + [None])
    assert in_form(texts, form).equals(texts.str.normalize(form))


def test_a_value_is_unmapped_unless_the_table_has_its_very_text_or_it_is_empty():
    assert unmapped_among(["微信", "微信 ", "01", "1", "", None], {"微信": "WX", "01": "CASH"}) == ["微信 ", "1"]


@pytest.mark.parametrize("form", ["{}/{}/{} {}", "{}/{:02}/{:02} {:02}", "{}-{:02}-{:02}T{:02}"])
def test_a_column_of_times_in_one_spelling_is_read_as_each_would_be(form):
    zone = ZoneInfo("Europe/Berlin")
    moments = product((1970, 2024, 2026), (0, 2, 3, 10, 13), (0, 1, 25, 29, 31), (0, 2, 23))
    texts = pl.Series([f"{form.format(*moment)}:30:59" for moment in moments])
    assert read_times(texts, zone).to_list() == [row_time(text, zone) for text in texts]
    beside_another_spelling = pl.concat([texts, pl.Series(["13 Mar 2026"])])
    assert spelled_alike(texts).equals(spelled_alike(beside_another_spelling).head(-1))
