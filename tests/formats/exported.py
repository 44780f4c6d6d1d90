"""A CSV file, a Parquet file and a table, with templates. `2_exported` is the database that 0.2.0 made of them."""

import json
import os
import sqlite3
from contextlib import closing

import polars as pl

from qsync_tui.grammars.times import DAY
from tests.support.api import START, Simulated
from tests.support.site import Site

BANK = """\
行,流水号,时间,方向,金额,摘要
甲,A1,2026-05-11 09:00:00,收,"1,200.50","6"" 管, 两根"
甲,A2,2026-05-11 10:00:00,付,35.50,退款\\😀
甲,A3,2026-05-11 11:00:00,收,8.00,
乙,A1,2026-05-11 12:00:00,收,9.99,"{""fee"": 0.10}"
乙,,2026-05-11 13:00:00,收,5.00,无号
乙,A6,2026-05-11 14:00:00,收,6.00,手工
乙,A7,2026-05-12 09:00:00,收,70.00,未入账
"""
VOUCHERS = [
    (1, "甲", "A1", 120050, 0.5, "2026-05-11 09:01:00"),
    (2, "甲", "A2", -3550, None, "2026-05-11 10:01:00"),
    (3, "甲", "A3", 801, 1e22, "2026-05-11 11:01:00"),
    (4, "乙", "A1", 999, 2, "2026-05-11 12:01:00"),
    (6, "乙", None, 600, 0.1, "2026-05-11 20:00:00"),
]


def book(folder, *vouchers):
    with closing(sqlite3.connect(folder / "erp.db", isolation_level=None)) as erp:
        erp.execute(
            "create table if not exists vouchers (id integer, bank text, ref text, fen integer, rate, made text)"
        )
        erp.executemany("insert into vouchers values (?, ?, ?, ?, ?, ?)", vouchers)


def site_with_exports(folder):
    """On May 11, which was signed, A3 was accepted as 0.01 off, as was the keyless row, and A6 was paired by hand.

    A7 was delivered, and the ledger hasn't shown it yet.
    """
    (folder / "bank.csv").write_text(BANK, "utf-8")
    pl.DataFrame({"code": [7, 8], "lines": [[{"fee": 0.1}], []], "open": [True, None]}).write_parquet(
        folder / "shops.pq"
    )
    for name in ("bank.csv", "shops.pq"):
        os.utime(folder / name, ((START + 2 * DAY) / 1000,) * 2)
    book(folder, *VOUCHERS)
    sent = []
    site = Site(folder, transport=Simulated(lambda request: sent.append(json.loads(request.body)) or {"code": 0}))
    site.sent = sent
    site.config["connections"]["erp"] = {"url": "sqlite:///erp.db"}
    signed = "{{ 金额|decimal * (-1 if 方向 == '付' else 1) }}"
    site.config["strategies"] = {
        "bank": {"file": "bank.csv", "key": ["行", "流水号"], "time": "时间", "fields": {"signed": signed}},
        "shops": {"file": "shops.pq", "key": "code", "fields": {"fee": "lines.0.fee", "code": "{{ 'S' ~ code }}"}},
        "ledger": {
            "connection": "erp",
            "query": "select * from vouchers where bank = {{house}}",
            "for_each": {"house": ["甲", "乙"]},
            "key": "id",
            "time": "made",
            "fields": {"yuan": "{{ fen / 100 }}"},
        },
    }
    source = {"strategy": "bank", "key": ["行", "流水号"], "amount": "signed"}
    target = {"strategy": "ledger", "key": ["house", "ref"], "amount": "yuan"}
    site.config["reconciliations"] = {"fund": {"source": source, "target": target, "grace": "0"}}
    request = {"path": "/save", "json": {"ref": "{{流水号}}", "amount": "{{signed}}"}}
    site.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}
    return site
