"""What is found in many nested rows at once is what a look at each would find."""

import json
import random

import polars as pl
import pytest

from qsync_tui.basics import limits
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed
from qsync_tui.grammars.doubled_names import with_a_name_twice
from qsync_tui.grammars.field_paths import ABSENT, dig, dig_each

TEXTS = ["", "{", "}", "]]", "[{", '"', "\\", '\\"', '"金额": 1', '{"a": {"b": 1}}', "\n"]


def nested(pick, depth, doubled):
    """A value's text. `doubled` gets each name that some object has with two values."""
    if not depth or pick.random() < 0.3:
        return json.dumps(pick.choice(TEXTS), ensure_ascii=False)
    if pick.random() < 0.2:
        return f"[{', '.join(nested(pick, depth - 1, doubled) for _ in range(pick.randrange(3)))}]"
    members = [(name, nested(pick, depth - 1, doubled)) for name in pick.sample(["金额", "a", 'x"金额'], 2)]
    if pick.random() < 0.05:
        members.append((members[0][0], "7"))
        doubled.add(members[0][0])
    names = (json.dumps(name, ensure_ascii=pick.random() < 0.5) for name, _ in members)
    return "{" + ",".join(f"{name} : {text}" for name, (_, text) in zip(names, members, strict=True)) + "}"


def test_a_name_twice_is_found_however_deep_the_objects_between_them_are():
    pick = random.Random(1)
    doubled = [set() for _ in range(1500)]
    texts = [nested(pick, pick.randrange(9), each) for each in doubled]
    found = set(with_a_name_twice(pl.Series(texts), ["金额"]))
    must = {place for place, names in enumerate(doubled) if "金额" in names}
    may = {place for place, names in enumerate(doubled) if names}
    assert len(must) > 50
    assert must <= found <= may


def test_a_row_as_deep_as_a_file_may_have_is_looked_through():
    deep = '{"a": ' * 800 + "1" + "}" * 800
    assert list(with_a_name_twice(pl.Series([deep, f'{{"a": {deep}, "a": 2}}']), ["a"])) == [1]


def test_an_escaped_letter_hides_no_name():
    rows = pl.Series([r'{"fee": 1, "note": "\u0061"}', r'{"fee": 1, "\u0066ee": 2}'])
    assert list(with_a_name_twice(rows, ["fee"])) == [1]


def test_rows_inside_a_string_are_no_part_of_the_envelope():
    reply = {"data": json.dumps({"total": 1, "list": [{"offset": 3}]})}
    assert Body(json.dumps(reply).encode()).envelope("data.list") == {"data": {"total": 1, "list": []}}


@pytest.mark.parametrize("text", TEXTS)
def test_brackets_in_strings_neither_add_to_a_replys_depth_nor_hide_it(text):
    def reply(depth):
        value = text
        for level in range(depth):
            value = [text, value, text] if level % 2 else {text: value}
        return Body(json.dumps([value, *([{}] * limits.NESTING)]).encode())

    reply(limits.NESTING - 1).check_nesting(rows=1)
    with pytest.raises(CallFailed):
        reply(limits.NESTING).check_nesting(rows=1)


@pytest.mark.parametrize("path", ["a.b", "a.b.c", "a.0.b", "a[].b", "a[0].b", "0.a", "a..b", "a.1", ""])
def test_a_path_through_many_rows_finds_what_it_finds_in_each(path):
    pick = random.Random(1)

    def value(depth):
        if not depth or pick.random() < 0.1:
            return pick.choice([1, None, '{"b": {"c": 2}}', [{"b": 3}, {"b": 4}]])
        rare = pick.sample(["a.b", "b.c", "a.", "0", "1", "a[0].b"], pick.random() < 0.2)
        return {name: value(depth - 1) for name in [*pick.sample("abc", 2), *rare]}

    for _ in range(300):
        rows = [value(3) for _ in range(pick.randrange(4))]
        assert dig_each(rows, path) == [dig(row, path, ABSENT) for row in rows]
