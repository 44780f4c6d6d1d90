"""Rows that are staged as columns get what the rules for one row give them."""

import json
import random

import msgspec
import polars as pl
import pytest
from xxhash import xxh3_64_intdigest

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.story_calls import Explain
from qsync_tui.config import templates
from qsync_tui.config.computed_fields import Computation
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.composite_keys import joined_keys
from qsync_tui.grammars.date_columns import read_times
from qsync_tui.grammars.field_columns import FieldColumn
from qsync_tui.grammars.field_paths import ABSENT
from qsync_tui.grammars.times import row_time
from qsync_tui.pull.stage import restage
from qsync_tui.pull.stage.readable_rows import readable_columns, unmarked
from qsync_tui.pull.stage.row_fields import RowFields
from qsync_tui.pull.stage.row_frames import Framer, hashed
from qsync_tui.pull.stage.row_reader import Stager, cell_of, keys_in
from tests.support.api import START, ListApi, Raw, documents_of, rows_over
from tests.support.site import FIRST_DAY

ODD_NUMBERS = [
    *(
        "0",
        "0.00",
        "-0.00",
        "007",
        "1.",
        ".5",
        "+5",
        "1e3",
        "1,200.50",
        "¥ 1 200,5",
        "(35.50)",
        "１２.５",
        " 8 ",
        "35.50-",
    ),
    *("", "abc", "-", "1.2.3", "9" * 18, "9" * 19, "-" + "9" * 17 + ".9", "0." + "0" * 11 + "1", "1." + "1" * 13),
    *(0, 7, -3, 10**18, -(2**63), True, None, ABSENT, [1], exact_json.Number("1e2"), exact_json.Number("-0.0")),
]


def a_number(pick):
    if pick.random() < 0.2:
        return pick.choice(ODD_NUMBERS)
    whole = pick.choice("-  ").strip() + str(pick.choice([1, 2, 4, 5, 25, pick.randrange(10 ** pick.randint(1, 10))]))
    text = whole + pick.choice(["", ".5", ".00", ".125", f".{pick.randrange(100):02}"])
    return pick.choice([text, text, exact_json.Number(text), int(whole)])


def an_expression(pick, depth):
    if not depth:
        read = ["a|decimal", "b|decimal", "ROW['b']|decimal", "(a or 0)|decimal", "a|round(1)", "b|round", "a|int"]
        return pick.choice([*read, *read, "a", "b", "100", "1.13", "-1", "0", "0.5", "1e3", "'2'"])
    left, right = (f"({an_expression(pick, pick.randrange(depth))})" for _ in range(2))
    shapes = [f"{left} {sign} {right}" for sign in ("+", "-", "*", "/", "*", "/", "%")]
    shapes += [f"-{left}", f"{left}|abs", f"{left}|round(2)", f"{left}|decimal", f"{left} if way == '付' else {right}"]
    return pick.choice([*shapes, f"{left} if {right} > 1", f"{left} if a else 0"])


def shown(value):
    return type(value), str(value)


def computed_by_column(text, rows):
    def column_of(wanted):
        return FieldColumn.of([row.get(wanted.name, ABSENT) for row in rows])

    return Computation(len(rows), column_of, {}).of(text).to_list()


@pytest.mark.parametrize("seed", range(4))
def test_arithmetic_on_a_column_is_the_languages_own_to_the_last_place(seed):
    pick = random.Random(seed)
    for _ in range(40):
        text = f"{{{{ {an_expression(pick, pick.randint(1, 3))} }}}}"
        rows = [{"a": a_number(pick), "b": a_number(pick), "way": pick.choice("收付")} for _ in range(60)]
        rows = [{name: value for name, value in row.items() if value is not ABSENT} for row in rows]
        one_by_one = [templates.computed(text, {**row, "ROW": row}) for row in rows]
        assert list(map(shown, computed_by_column(text, rows))) == list(map(shown, one_by_one)), text


@pytest.mark.parametrize(
    ("text", "first", "runs"),
    [
        ("{{ amount|decimal * (-1 if way == '付' else 1) }}", "-1000.50", 0),
        ("{{ (ROW['amount']|decimal / 100 - 1.5)|round(2) }}", "8.51", 0),
        ("{{ way ~ '款' }}", "付款", 2),
    ],
)
def test_a_template_doesnt_run_for_each_row(monkeypatch, text, first, runs):
    ran, computed = [], templates.computed
    monkeypatch.setattr(templates, "computed", lambda *given: ran.append(given) or computed(*given))
    rows = [{"amount": f"1,{number:03}.50", "way": "付收"[number % 2]} for number in range(500)]
    assert (str(computed_by_column(text, rows)[0]), len(ran)) == (first, runs)


VALUES = [
    *('"A1"', '"收"', '""', '" "', '"\\u4ed8"', '"a\\"b\\\\"', '"\\u0000x"', '"[]"', '" {"', '"2026-05-11 09:00:00"'),
    *("7", "0.10", "1e5", "98765432109876543210", "1778461200000", "null", "true", "[]", '["x"]', "{}"),
    *('[{"c":1.50},{"c":"y"},{}]', '{"c":0.10,"a":2}', '{"c":1,"c":2}', '"{\\"c\\": 0.10}"', '"[{\\"c\\":\\"z\\"}]"'),
]
FIELDS = {
    "inner": "b.c",
    "b.c": "a",
    "twice": "{{ a|decimal * 2 }}",
    "text": "{{ inner }}-{{ twice }}-{{ shop }}",
    "at": "{{ at|default(ROW['a']) }}",
    "whole": "{{ ROW|length }}",
    "list": "{{ [a, 0.5] }}",
}


def a_row(pick):
    if pick.random() < 0.05:
        return pick.choice(["{ }", '["x", 2]', '[{"a": 1}]'])
    names = pick.sample(["a", "a", "b", "at", "shop", "b.c", "other"], pick.randint(1, 6))
    return "{" + ", ".join(f'"{name}": {pick.choice(VALUES)}' for name in names) + "}"


@pytest.mark.parametrize("seed", range(12))
async def test_a_batch_is_staged_as_each_of_its_rows_would_be(site, seed):
    pick = random.Random(seed)
    fields = {name: text for name, text in FIELDS.items() if pick.random() < 0.6}
    paths = ["a", "b", "b.c", "b[].c", "b.0.c", "at", "shop", "0", *fields]
    strategy = site.source(ListApi([]), key=pick.sample(paths, pick.randint(1, 2)), fields=fields)
    strategy |= {"required": paths, "mapped": {"b.c": "codes"}, "for_each": {"shop": ["S1"]}}
    strategy["request"]["json"]["shop"] = "{{shop}}"
    site.config["mappings"] = {"codes": {"y": "Y"}}
    stager = Stager(site.engine.config, "flows")
    texts = [a_row(pick) for _ in range(150)]
    batch = RowBatch.of([msgspec.Raw(text) for text in texts])
    frame = Framer(stager).frame(batch, {"shop": FieldColumn.of(["S1"] * len(texts))})

    def parsed(text):
        has_a_name_twice = text.count('"a":') > 1 or '"c":1,"c":2' in text
        return exact_json.loads_leniently(text) if has_a_name_twice else exact_json.loads(text)

    documents = [stager.document(parsed(text), {"shop": "S1"}) for text in texts]
    assert frame["key"].to_list() == keys_in(documents, stager.strategy.key)
    assert frame["time"].to_list() == list(map(stager.time_of, documents))
    for index, cell in enumerate(Framer(stager).cells):
        assert frame[f"cell{index}"].to_list() == [cell_of(each, *cell) for each in documents], cell

    served = stager.identify(batch.as_list(), {"shop": "S1"})
    last_values = [stager.document(exact_json.loads(text), {"shop": "S1"}) for text in texts]
    assert served.keys == keys_in(last_values, stager.strategy.key)
    assert served.times == list(map(stager.time_of, last_values))
    opened = dict(zip(stager.plain_names, map(FieldColumn.of, served.fields), strict=True))
    assert opened
    with_fields = RowBatch(batch.texts, opened)
    assert Framer(stager).frame(with_fields, {"shop": FieldColumn.of(["S1"] * len(texts))}).equals(frame)


@pytest.mark.parametrize("day", ["2026-03-29", "2026/10/25", "25/10/2026", "02/03/2026", "2026-02-30", "1970-01-01"])
async def test_a_pages_times_are_read_as_each_would_be(site, day):
    site.source(ListApi([]))
    site.config["timezone"] = "Europe/Berlin"
    stager = Stager(site.engine.config, "flows")
    pick = random.Random(1)
    times = [
        f"{day} {pick.randrange(5):02}:{pick.choice(['00', '59', '60'])}:{pick.randrange(60):02}" for _ in range(300)
    ]
    for page in (times, [*times, f"{day} 02:00:60"], [*times, None]):
        rows = json.dumps([{"code": "A", "at": time} for time in page]).encode()
        assert stager.identify(rows, {}).times == list(map(stager.time, page))


def times_in_one_spelling(pick):
    """Most are sound. Others have a month, an hour or a zone that there can't be."""
    year, month, day = pick.choice([1970, 2026, 2033, 2099]), pick.choice([3, 10, 13]), pick.choice([1, 25, 29, 31])
    hour, minute, second = pick.choice([0, 2, 23, 24]), pick.choice([0, 59, 60]), pick.choice([0, 7, 59, 60])
    date, clock = f"{year}-{month:02}-{day:02}", f"{hour:02}:{minute:02}:{second:02}"
    tail = pick.choice(["", ".0", ".120", ".999999999"]) + pick.choice(["", "Z", "+08:00", "-0330", "+24:00", "+08"])
    epoch = pick.choice([999_999_999, 10**9, 1_773_367_200, 1_999_999_999, 2_026_031_310, 2_100_000_000])
    return [
        f"{date}T{clock}{tail}",
        f"{date} {clock}{tail}",
        f"{year}/{month}/{day} {hour}:{minute:02}:{second:02}",
        (compact := f"{date}{clock}".replace("-", "").replace(":", "")),
        int(compact),
        *(kind(number) for number in (epoch, epoch * 1000 + 7) for kind in (int, str)),
    ]


async def test_a_page_and_a_column_in_one_spelling_are_read_as_each_time_would_be(site):
    site.source(ListApi([]))
    site.config["timezone"] = "Europe/Berlin"
    stager, pick = Stager(site.engine.config, "flows"), random.Random(1)
    read = 0
    for _ in range(60):
        for page in zip(*(times_in_one_spelling(pick) for _ in range(pick.randint(1, 3))), strict=True):
            rows = json.dumps([{"code": "A", "at": time} for time in page]).encode()
            assert stager.identify(rows, {}).times == list(map(stager.time, page)), page
            instants = read_times(pl.Series(list(map(str, page))), stager.zone)
            assert instants.to_list() == [row_time(time, stager.zone) for time in page], page
            read += instants.count()
    assert read > 500


def test_a_whole_number_of_any_length_keeps_its_digits():
    for numbers in ([7, -(2**63)], [7, 2**63], [7, 10**60]):
        assert FieldColumn.of(numbers).text.to_list() == list(map(str, numbers))


@pytest.mark.parametrize("field", ["code", "at", "amount", "note"])
@pytest.mark.parametrize("source", ["api", "file"])
async def test_a_bare_number_of_thousands_of_digits_is_kept_as_it_came(site, source, field):
    digits = "7" * 5000
    rows = [row | {"lines": [{"amount": 1}]} for row in rows_over(4)]
    site.pair([], documents_of(rows[3:]))
    texts = [json.dumps(row | {field: "LONG"}).replace('"LONG"', digits) for row in rows[:3]]
    texts.append(json.dumps(rows[3]))
    if source == "file":
        (site.folder / "flows.jsonl").write_text("\n".join(texts))
        site.config["strategies"]["flows"] = {"file": "flows.jsonl", "key": "code", "time": "at"}
    else:
        site.source(lambda _: Raw(f'{{"code": 0, "data": {{"total": 4, "items": [{",".join(texts)}]}}}}'), stamp=None)
    report = await site.reconcile()
    assert sorted(text for (text,) in await site.sql("select data from records where strategy = 'flows'")) == sorted(
        texts
    )
    assert (report["verdict"], report["matched"]) == ("fail", 1)
    assert digits in json.dumps(await site.call(Explain(digits if field == "code" else "K0000")))


def test_columns_that_are_joined_keep_each_value():
    pieces = [["a", None], [[1], 7, {"b": 2}], [ABSENT, True], [exact_json.Number("0.10")], [[3]]]
    joined = FieldColumn.joined(list(map(FieldColumn.of, pieces)))
    assert joined.to_list() == [value for piece in pieces for value in piece]


@pytest.mark.parametrize("indent", [None, 1])
def test_sql_gets_each_bare_decimal_as_text_and_nothing_inside_a_string_is_touched(indent):
    rng = random.Random(1)

    def value(depth):
        plain = [1.5, -0.25, 1e-07, 1e22, 12, -3, True, None, "1.5", ": 2.5,", '":2.5}', "\\", "费,0.10]", "\0"]
        if not depth or rng.random() < 0.6:
            return rng.choice(plain)
        return rng.choice([row(depth - 1), [value(depth - 1), value(depth - 1)]])

    def row(depth):
        return {name: value(depth) for name in rng.sample(["a", "1.5,", "b\\", '"'], 3)}

    texts = [json.dumps(row(2), indent=indent, ensure_ascii=False) for _ in range(500)]
    data, fields, _ = readable_columns(RowFields.of(RowBatch(pl.Series(texts)), [], []), {}, [])
    read = [json.loads(copy or marked.replace("\x01", '"')) for copy, marked in zip(fields, data, strict=True)]
    assert read == [json.loads(text, parse_float=str) for text in texts]
    assert unmarked(data).to_list() == texts


def test_a_field_with_a_chinese_name_is_found_in_a_rows_text():
    name = "收支金额(元)".encode().decode()  # a string that nothing has used yet, as one from a template is
    assert RowBatch.of(['{"收支金额(元)": "3.50"}'.encode()]).fields([name], {})[name].to_list() == ["3.50"]


def test_a_rows_hash_is_the_one_that_the_journal_knows():
    texts = ["", "A1", '{"摘要":"退款😀"}', "x" * 300, "y" * 5000]
    assert hashed(pl.Series(texts)).to_list() == [xxh3_64_intdigest(text.encode()) for text in texts]


def test_a_composite_key_is_the_json_list_of_its_parts():
    parts = ['a"\\/', "\x1f\x7f\n\u2028", "收😀", " x"]
    keys = joined_keys([pl.Series([*parts, " ", None, "\0why"]), pl.Series(["1"] * 7)], 7)
    assert keys.to_list() == [*(exact_json.dumps([part, "1"]) for part in parts), None, None, None]


async def test_a_sides_composite_key_is_found_as_the_judge_wrote_it(site):
    pair = site.pair(rows_over(2, shop="S\x1f1"), [])
    pair["source"]["key"], pair["target"]["key"] = ["shop", "code"], ["shop", "ref"]
    await site.reconcile()
    [story] = (await site.ask(Explain('["S\\u001f1","K0001"]'))).stories
    assert [len(side.rows) for side in story.sides] == [1, 0]


async def test_staged_names_are_in_the_views_whatever_the_row_holds(site):
    lines = [
        '{"no":"A","fen":"10"}',
        '{"no":"B","fen":20,"rate":0.10}',
        '{"no":"C","fen":"30","yuan":"old"}',
        '{"no":"D","fen":"40","form":"{\\"fee\\":0.10}"}',
        "{ }",
    ]
    (site.folder / "rows.jsonl").write_text("\n".join(lines))
    fields = {
        "yuan": "{{ fen|decimal / 100 if fen is defined else none }}",
        "fee": "form.fee",
        "said": "{{ no|default('') ~ '\"' }}",
    }
    site.config["strategies"]["flows"] = {"file": "rows.jsonl", "key": "no", "fields": fields}
    await site.pull()
    stored = await site.sql("select data, fields from records order by key")
    assert [data for data, _ in stored] == lines
    assert [json.loads(text) for _, text in stored] == [
        {"no": "A", "fen": "10", "yuan": "0.1", "said": 'A"'},
        {"no": "B", "fen": 20, "rate": "0.10", "yuan": "0.2", "said": 'B"'},
        {"no": "C", "fen": "30", "yuan": "0.3", "said": 'C"'},
        {"no": "D", "fen": "40", "form": {"fee": "0.10"}, "fee": "0.10", "yuan": "0.4", "said": 'D"'},
        {"yuan": None, "said": '"'},
    ]
    assert await site.sql("select yuan, fee, rate from staged.flows order by no") == [
        ["0.1", None, None],
        ["0.2", None, "0.10"],
        ["0.3", None, None],
        ["0.4", "0.10", None],
        [None, None, None],
    ]


EDITS = [
    {"fields": {"yuan": "{{ amount|decimal * 3 }}", "label": "{{ shop ~ yuan }}"}},
    {"fields": {"yuan": "amount", "label": "{{ shop ~ yuan }}"}, "key": ["code", "label"]},
    {"required": ["amount", "label", "code"], "deleted_when": {"yuan": ["2.50"]}},
    {"time": "paid", "deleted_when": {}},
    {"fields": {"amount": "{{ amount|decimal + 1 }}", "label": "{{ kind|mapped('kinds') }}"}},
]


async def test_restaging_gives_what_a_first_pull_under_the_new_settings_would(site, monkeypatch):
    monkeypatch.setattr(restage, "_SLICE_ROWS", 3)
    strategy = site.source(ListApi(rows_over(4, kind="a", paid="2026-05-11 09:00")), for_each={"shop": ["S1"]})
    strategy["request"]["json"]["shop"] = "{{shop}}"
    strategy |= {"fields": {"yuan": "{{ amount|decimal * 2 }}", "label": "{{ shop ~ yuan }}"}, "required": ["label"]}
    site.config["mappings"] = {"kinds": {"a": "A"}}
    await site.pull(ranges=FIRST_DAY)
    for number, edit in enumerate(EDITS):
        strategy |= edit
        site.config["strategies"][f"fresh{number}"] = dict(strategy)
        await site.ask(Pull([f"fresh{number}"], FIRST_DAY))
        cells = ", ".join(f"cell{index}" for index in range(len(site.engine.config.cells["flows"])))
        query = f"select key, key_hash, time, deleted, fields, added, {cells} from versions where strategy = "
        restaged, fresh = [await site.sql(f"{query}'{name}' order by data") for name in ("flows", f"fresh{number}")]
        assert (len(restaged), restaged) == (4, fresh)


async def test_the_order_of_day_and_month_is_shown_by_the_whole_column_whatever_its_batches(site, monkeypatch):
    monkeypatch.setattr(file_limits, "STAGED_CELLS", 6)
    monkeypatch.setattr(restage, "_FIRST_BATCH", 2)
    days = [1, 2, 4, 5, 13, 6, 7]
    lines = [f"A{day},{day:02}/03/2026,04/{day:02}/2026\n" for day in days]
    site.path.with_name("bank.csv").write_text("no,booked,valued\n" + "".join(lines))
    site.config["strategies"] = {"flows": {"file": "bank.csv", "key": "no", "time": "booked"}}
    await site.pull()
    query = "select key, month(time), day(time) from records"
    assert sorted(await site.sql(query)) == sorted([f"A{day}", 3, day] for day in days)
    site.config["strategies"]["flows"]["time"] = "valued"
    await site.sql("from staged.flows")
    assert sorted(await site.sql(query)) == sorted([f"A{day}", 4, day] for day in days)


async def test_one_key_on_thousands_of_rows_that_all_change_is_merged_in_little_memory(site):
    site.config |= {"memory": "256MB", "strategies": {"flows": {"file": "flows.csv", "key": "no", "time": "at"}}}
    for amount in (1, 2):
        lines = (f"7,{START + n * 1000},{amount}\n" for n in range(30_000))
        site.path.with_name("flows.csv").write_text("no,at,amount\n" + "".join(lines))
        pulled = await site.pull()
    assert (pulled["status"], pulled["changed"]) == ("complete", 30_000)


async def test_a_row_with_bare_decimals_is_stored_once_and_comes_back_as_it_was_sent(site):
    sent = ['{"no": "A", "fee": 0.10, "lines": [1e2, {"tax":-12345678901234567.890}], "memo": "1.5,"}', '{"no": "B"}']
    with_the_mark = '{"no": "C", "fee": 2.50, "memo": "\x01"}'
    site.path.with_name("fees.jsonl").write_text("\n".join([*sent, with_the_mark]))
    site.config["strategies"] = {"flows": {"file": "fees.jsonl", "key": "no"}}
    await site.pull()
    for fields in ({}, {"fee": "{{ fee|decimal }}"}, {"total": "fee"}):  # each edit restages the rows
        site.config["strategies"]["flows"]["fields"] = fields
        staged = await site.sql("select fee, lines, memo from staged.flows where no <> 'B' order by no")
        assert staged == [["0.10", '["1e2",{"tax":"-12345678901234567.890"}]', "1.5,"], ["2.50", None, "\x01"]]
        for view in ("records", "history"):
            assert await site.sql(f"select data from {view} where key < 'C' order by key") == [[each] for each in sent]
        assert await site.sql("select data ->> 'memo', fields ->> 'fee' from records where key = 'C'") == [
            ["\x01", "2.50"]
        ]
    assert await site.sql("select count(fields) from versions") == [[0]]
    [story] = (await site.ask(Explain("A"))).stories
    assert [row.data for side in story.sides for row in side.rows] == sent[:1]
