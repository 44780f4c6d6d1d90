"""The parsers that qsync wrote itself, on seeded random input: no traceback, and no value changed in silence."""

import json
import random
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from qsync_tui.basics.errors import QsyncError
from qsync_tui.config import template_language, templates
from qsync_tui.config.template_language import RenderError
from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.field_paths import dig
from qsync_tui.grammars.times import iso, parse_argument, row_time, to_ms
from qsync_tui.reconcile import filters
from tests.support.api import START
from tests.support.diffing import Diffed

ZONE = ZoneInfo("Asia/Shanghai")
ODD = ["\x00", "\n", "\t", " ", "\u3000", "'", '"', "\\", "中", "😀", "１", "²", "٣", "9" * 30, "-", ".", "*", "(", ")"]


def noise(pieces, count, longest=7):
    rng = random.Random(1)
    return [
        "".join(rng.choice(pieces if rng.random() < 0.85 else ODD) for _ in range(rng.randint(0, longest)))
        for _ in range(count)
    ]


def test_a_template_and_the_judge_read_every_amount_alike():
    texts = noise([*"0019,.-+() e", "CR", "dr", "(已退款1)", "000", "¥", "$", "元", "USD", "−", "，", "'"], 30_000)
    for text, number in zip(texts, read_numbers(pl.Series(texts)).number, strict=True):
        plain = read_number(text)
        held = plain is not None and abs(plain) < 10**19 and len(f"{plain:f}".partition(".")[2].rstrip("0")) <= 18
        assert number == plain or (number is None and not held), text


def test_an_amount_as_people_write_it_is_read_exactly():
    rng, texts, numbers = random.Random(1), [], []
    for _ in range(5000):
        size = Decimal(rng.randrange(1, 10 ** rng.randint(1, 18))).scaleb(-2)
        digits = f"{size:,}".translate(str.maketrans(",.", rng.choice((",.", " .", "'.", ".,", " ,"))))
        marked = rng.choice(("{}", "¥{}", "{} 元", "USD {}", " {} ")).format(rng.choice((digits, f"{size}")))
        sign = rng.choice(("{}", "-{}", "({})", "{}-"))
        texts.append(sign.format(marked.strip()))
        numbers.append(size if sign == "{}" else -size)
    assert list(map(read_number, texts)) == numbers == read_numbers(pl.Series(texts)).number.to_list()


def test_a_time_is_read_exactly_or_not_at_all():
    rng = random.Random(1)
    for _ in range(3000):
        moment = (datetime(2002, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(9 * 10**8))).astimezone(ZONE)
        loose = f"{moment.year}/{moment.month}/{moment.day} {moment.hour}:{moment:%M:%S}"
        instant = to_ms(moment)
        forms = [instant, f"{instant}", moment.isoformat(), loose, f"{moment:%Y%m%d%H%M%S}", f"/Date({instant}+0800)/"]
        assert {row_time(form, ZONE) for form in [*forms, instant // 1000]} == {instant}, moment
    for text in noise(["2026", "0001", "9999", "05", "31", "24", "0", *"-/:T .+Z年月日dh", "/Date(", ")/"], 20_000, 11):
        instant = row_time(text, ZONE)
        assert instant is None or row_time(iso(instant, UTC), ZONE) == instant, text
        with suppress(QsyncError):
            assert iso(parse_argument(text, ZONE, START), ZONE)


def test_a_path_finds_its_value_through_objects_lists_and_text():
    rng = random.Random(1)
    for _ in range(3000):
        names, value = rng.choices(["a", "b.c", "金额", "x y"], k=rng.randint(1, 4)), "007"
        for name in reversed(names):
            value = rng.choice((lambda it: it, lambda it: [it], json.dumps))({name: value, "other": 1})
        assert dig({"top": value}, ".".join(["top", *names])) in ("007", ["007"])
    document = {"a": [{"b": [1, None]}, "text", '{"b": 2}'], "": {"0": []}}
    for path in noise(["a", "b", ".", "[]", "[", "]", "0", "-1", "[*]"], 10_000):
        assert dig(document, path, "absent") == dig({**document, "unrelated": 1}, path, "absent") or not path.strip(
            ".[]*0-1"
        )


def test_a_filter_is_applied_or_refused(tmp_path):
    (tmp_path / "a.csv").write_text("k,v\nA,1\nB,2\n")
    (tmp_path / "b.csv").write_text("k,v\nB,3\nC,4\n")
    items = Diffed(tmp_path / "a.csv", tmp_path / "b.csv", [("k", "k")], [("v", "v")]).lines
    items = items.with_columns(owner=pl.lit("me"), note=pl.lit(""), is_new=True, first_seen=START)
    signs = [":", "=", ">", "<=", "!=", "："]
    words = [f"{name}{sign}" for name in filters.BUILT_IN for sign in signs[:3]] + signs
    outcomes = Counter()

    def keys_kept(terms):
        return set(items.filter(filters.Conditions(ZONE, START).of(terms))["key"])

    for text in noise(words + ["missing", "open", "1d", "1e99", "0.5", "2026-05-11", "now", ",", "A"] * 6, 4000, 3):
        with suppress(QsyncError):
            terms = filters.parse(text)
            if terms and all(term.field is None for term in terms):
                kept = keys_kept(terms)
                assert kept == set.intersection(*(keys_kept([term]) for term in terms)), text
                outcomes[len(kept)] += 1
    assert outcomes.total() > 1000 and set(outcomes) == {0, 1, 2, 3}


def test_a_file_is_read_or_refused_whatever_its_header(tmp_path):
    read = 0
    for text in noise(
        ["k", "v", ",", ",", "\t", ";", "\n", "\r\n", '"', "#", "合计", "\ufeff", "k,v\n", "sep="], 60, 6
    ):
        (path := tmp_path / "a.csv").write_text(text + "\nk,v\n007,1\nB,2\n", "utf-8")
        with suppress(QsyncError):
            assert Diffed(path, path, [("k", "k")])["source"]["rows"] >= 2, text
            read += 1
    assert read > 30


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(99999) %}{% endfor %}",
        "{% for a in rows %}{% for b in rows %}{% endfor %}{% endfor %}",
        "{{ 9 ** 9999999999 }}",
        "{{ 'x' * 9999999999 }}",
        "{{ text.ljust(9999999999) }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ text|center(9999999999) }}",
        "{{ text|replace('', text)|replace('', text)|replace('', text) }}",
        "{{ '1e99'|decimal|round(999999999) }}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{{ text|extract('(a+)+b') }}{{ text.__class__ }}",
    ],
)
def test_a_template_that_would_run_away_is_refused(template):
    with pytest.raises(RenderError):
        templates.evaluate(template, {"rows": [1] * 1000, "text": "a" * 1000, template_language.ZONE: ZONE})
