"""`python -m benchmarks.bare.files` stages `../source.csv` and `../target.csv`, and reconciles what it has stored."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import xxhash

from benchmarks.bare.store import Stream, check, commit, database, hashed

_SIDES = (("source", {"key": "code"}), ("target", {"key": "id", "other": "reference"}))


def _read(name: str, columns: dict[str, str]) -> pl.DataFrame:
    content = Path(f"../{name}.csv").read_bytes()
    check(xxhash.xxh3_64_intdigest(content))  # which tells a later pull whether the file has changed
    check(b'"' not in content and b"\r" not in content and content.endswith(b"\n"))
    rows = pl.read_csv(content, infer_schema=False)
    key, amount = rows[columns["key"]].cast(pl.Binary).bin, rows["amount"].cast(pl.Binary).bin
    check(key.get(-1).is_between(ord("0"), ord("9")).all())  # so no row is a total, a title or a remark
    check((amount.get(-3) == ord(".")).all())  # so no amount could have a decimal comma
    cells = {column: pl.col(heading) for column, heading in columns.items()}
    return hashed(rows.select("amount", data=pl.struct(pl.all()).struct.json_encode(), **cells))


def _side(strategy: int, link: str) -> pl.DataFrame:
    stored = f"select key as id, hash, {link} as link, amount from versions where strategy = ? and ended_by is null"
    rows = pl.scan_arrow_c_stream(database.sql(stored, params=[strategy])).collect()
    texts = rows["amount"].str
    check((texts.len_bytes() < 20).all() and not texts.contains_any(["e", "E"]).any())  # the cast would round these
    rows = rows.with_columns(pl.col("amount").cast(pl.Decimal(38, 18)), link_hash=pl.col("link").hash())
    check(rows["link_hash"].n_unique() == len(rows))  # no duplicates
    return rows


with ThreadPoolExecutor() as threads:
    for number, rows in enumerate(threads.map(lambda side: _read(*side), _SIDES)):
        commit(number, number, rows, [])
source, target = _side(0, "key"), _side(1, "other")
differs = pl.col("amount").ne_missing(pl.col("amount_right")) | pl.col("link").ne_missing(pl.col("link_right"))
findings = source.lazy().join(target.lazy(), on="link_hash", how="full").filter(differs).collect(engine="streaming")
explained = findings["amount"].sum() - findings["amount_right"].sum()  # type: ignore[operator]
check(source["amount"].sum() - target["amount"].sum() == explained)  # type: ignore[operator]
database.register("found", Stream([findings]))
database.execute("create table findings as from found")
print(len(findings))
