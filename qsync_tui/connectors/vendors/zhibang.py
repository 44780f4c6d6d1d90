"""Zhibang ERP (智邦国际): a session that bears one call at a time, tables in columns, and results in prose."""

import re
from dataclasses import replace
from typing import Any

from qsync_tui.config.settings import Errors
from qsync_tui.connectors.auth import required, with_header
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Assumed, Send, Token, Vendor
from qsync_tui.wording.sentences.vendor_sentences import Caveat, Refusal, Remedy

_CONTRACTS = "/sysa/mobilephone/salesmanage/contract"
_V3 = re.compile(r"/?webapi/v3/(?!ov1/)", re.IGNORECASE)
_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"', re.DOTALL)
_CONTROL = re.compile(rb"[\x00-\x1f]")


def _contracts(page: str, first_day: str, last_day: str) -> dict[str, Any]:
    days = {first_day: "{{LAST_SYNC_TIME|date}}", last_day: "{{CURRENT_TIME|date}}"}
    return {
        "request": {
            "path": f"{_CONTRACTS}/{page}",
            "json": {"cmdkey": "refresh", "datas": days | {"pageindex": "{{PAGE}}", "pagesize": "{{PAGE_SIZE}}"}},
        },
        "response": {
            "rows": "body.source.table.rows",
            "columns": "body.source.table.cols[].id",
            "total": "body.source.table.page.recordcount",
            "pages": "body.source.table.page.pagecount",
        },
        "paging": {"size": 100},
        "key": "ord",
    }


class Zhibang(Vendor):
    name = "zhibang"
    title = "Zhibang ERP (智邦国际)"
    credentials = ("user", "password")
    optional_credentials = not_secret = ("serialnum",)
    account = ()  # a host has one set of books, whoever logs in
    options = {"content_type": ("json", "zsml"), "saved": ("保存成功", ...)}
    logs_in = keeps_token = True
    retries_login = False  # about three failures bring a captcha
    defaults = {
        "timezone": "Asia/Shanghai",
        "concurrency": 1,
        "errors": {"code": "header.status", "message": "header.message", "ok": [0], "reauth": [10]},
    }
    remedies = {"验证码": Remedy.captcha}
    presets = {
        # No filter says what has changed, and a contract may bear any signing date. So every pull reads them all,
        # and the dates serve only reruns and confirming reads.
        "contracts": _contracts("billlist.asp", "dateQD_0", "dateQD_1")
        | {"time": "dateQD", "window": {"initial": "full", "step": "366d", "overlap": "100000d"}, "sweep": "off"},
        # For a site with too many: by the day of entry, which no column holds.
        "contracts_entered": _contracts("blist.asp", "tdate1", "tdate2")
        | {"window": {"step": "30d"}, "sweep": {"lookback": "366d"}},
    }
    assumed = {
        "contracts": Assumed("htid", ("moneyall",), instead=("contracts_entered",), caveats=(Caveat.reads_all,)),
        "contracts_entered": Assumed("htid", ("moneyall",), instead=("contracts",), caveats=(Caveat.edits_unseen,)),
    }
    write_presets = {
        "contract": {
            "request": {
                "method": "POST",
                "path": f"{_CONTRACTS}/add.asp",
                "json": {
                    "cmdkey": "__sys_dosave",
                    "datas": {"htid": ..., "title": ..., "company": ..., "date3": ..., "premoney": ...},
                },
            }
        }
    }

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        values = {"serialnum": "qsync", **self.auth}
        datas = {name: f"txt:{values[name]}" for name in ("user", "password", "serialnum")}
        body = await send(self._old_style(Call("POST", "/webapi/v3/ov1/login", json={"datas": datas})))
        self.check(body)
        return Token(required(body, "header.session"))

    def sign(self, call: Call, token: Token | None) -> Call:
        assert token
        if _V3.match(call.path):
            call = replace(call, method="POST", json={} if call.json is None else call.json)
            return with_header(call, "ZBAPI-Token", token.value)
        return self._old_style(call, session=token.value)

    def _old_style(self, call: Call, **more: str) -> Call:
        """`datas` may be written as names and values, so that a config can change one of a preset's."""
        fields = {**(call.json if isinstance(call.json, dict) else {}), **more}
        if isinstance(datas := fields.get("datas"), dict):
            fields["datas"] = [{"id": name, "val": value} for name, value in datas.items()]
        call = replace(call, method="POST", json=fields)
        return with_header(call, "Content-Type", "application/zsml") if self.option("content_type") == "zsml" else call

    def repair(self, content: bytes) -> bytes:
        """Escapes the bare control characters in its strings."""
        return _STRING.sub(lambda string: _CONTROL.sub(lambda c: b"\\u%04x" % c[0][0], string[0]), content)

    def check(self, body: Body) -> None:
        if not body.content.strip():
            raise CallFailed(Fault.EXPIRED, Refusal.empty_reply())
        if _is_v3(body):
            self.check_code(body, Errors(code="Code", message="Msg", ok=["200"], retry=["500"], reauth=["400"]))
        else:
            super().check(body)

    def check_write(self, body: Body) -> None:
        """The status is 0 for a refusal too. Only the words tell, so any but the known ones leave it open."""
        if body.status == 204:
            raise CallFailed(Fault.UNCLEAR, Refusal.empty_reply())
        said = (body.text("body.message.text") or "").strip()
        if not (_is_v3(body) or said.startswith(self.option("saved") or "保存成功")):
            raise CallFailed(Fault.UNCLEAR, Refusal.not_saved(said or body.excerpt))


def _is_v3(body: Body) -> bool:
    return body.raw("header") is None and body.raw("Code") is not None


VENDOR = Zhibang
