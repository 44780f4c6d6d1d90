import csv

import polars as pl
import pytest

from qsync_tui.store.database import Database
from tests.support.api import ListApi, rows_over

WIDEST = str(2**128 - 1)
VALUES = {
    "'007'": "007",
    "1.10::decimal(38, 2)": "1.10",
    "[1.10, 2.25]": "[1.10, 2.25]",
    "{amount: 1.10}": "{'amount': 1.10}",
    "row(1, 'a')": "(1, a)",
    "map {'a': 1}": "{a=1}",
    "'ab'::blob": "ab",
    "'=a'::enum('=a')": "'=a",
    "interval 1 day": "1 day",
    "'24:00'::time": "24:00:00",
    f"'{WIDEST}'::uhugeint": WIDEST,
    "123::bignum": "123",
    "'101'::bit": "101",
}


def lines_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_value_of_any_type_is_exported_unaltered(terminal):
    terminal.source(ListApi([]))
    query = "select " + ", ".join(VALUES)
    for name in ("out.csv", "out.parquet"):
        terminal.run("sql", query, "--export", name)
    assert lines_of(terminal.folder / "out.csv")[1:] == [list(VALUES.values())]
    [row] = pl.read_parquet(terminal.folder / "out.parquet").rows()
    assert (len(row[2]), row[-3:]) == (2, (WIDEST, "123", "101"))

    terminal.run("sql", "select 1 as a, 2 as a", "--export", "twice.csv")
    assert lines_of(terminal.folder / "twice.csv") == [["a", "a_1"], ["1", "2"]]

    refusal = terminal.run("sql", "select 'infinity'::date", "--export", "out.csv", exits=2)
    assert "out-of-range date" in refusal
    assert len(lines_of(terminal.folder / "out.csv")[1]) == len(VALUES)


def test_views_with_lists_are_exported_as_csv(terminal):
    rows = rows_over(3)
    terminal.pair(rows, [])
    terminal.run("reconcile", "fund", "--pull", exits=1)
    for view in ("findings", "windows"):
        terminal.run("sql", f"from {view}", "--export", "out.csv")
        [heading, *lines], shown = lines_of(terminal.folder / "out.csv"), terminal.json("sql", f"from {view}")
        assert (heading, len(lines)) == (list(shown[0]), len(shown))


@pytest.mark.parametrize("was_read", [True, False])
@pytest.mark.parametrize("opening", [Database.read, Database.write, Database.cursor])
def test_an_error_while_a_result_is_streamed_is_the_one_that_is_raised(tmp_path, opening, was_read):
    database = Database.open(tmp_path / "qsync.duckdb")
    with pytest.raises(ZeroDivisionError), opening(database) as cursor:
        stream = pl.scan_arrow_c_stream(cursor.connection.sql("select md5(range::text) from range(1000000000)"))
        for batch in stream.collect_batches(chunk_size=50_000) if was_read else [stream.collect_schema()]:
            len(batch) / 0
    with database.write() as cursor:
        assert cursor.next_id()
    database.close()
