"""ISO 20022 statements (CAMT.053) of any version, and the reports and notices (052, 054) with the same entries."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any

from lxml import etree

from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.bank_statements import Entry, Statement
from qsync_tui.connectors.files.file_bytes import Source, damaged
from qsync_tui.grammars.amounts import read_number


def camt_statements(source: Source) -> list[Statement]:
    """XML declares its own encoding, which holds unless the operator has named one."""
    named = source.encoding if source.named_encoding else None
    content = source.whole_text(file_limits.MARKUP_BYTES) if named else source.whole(file_limits.MARKUP_BYTES)
    parser = etree.XMLParser(encoding=named and "utf-8", no_network=True, resolve_entities=False)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise damaged(source.name, error) from None
    return [_statement(source.name, each) for each in root.iter("{*}Stmt", "{*}Rpt", "{*}Ntfctn")]


def _statement(file: str, element: Any) -> Statement:
    listed = _all(element, "Ntry")
    booked = [entry for entry in listed if _text(entry, "Sts/Cd", "Sts") in ("BOOK", "")]
    counted = int(_text(element, "TxsSummry/TtlNtries/NbOfNtries") or 0)
    amounts = _all(element, "Bal/Amt") or _all(element, "Ntry/Amt")
    opening, closing = _balances(element)
    join_before, join_after = _joins(element)
    return Statement(
        file=file,
        account=_text(element, "Acct/Id/IBAN", "Acct/Id/Othr/Id"),
        number=_text(element, "Id"),
        currency=amounts[0].get("Ccy", "") if amounts else "",
        opening=opening,
        closing=closing,
        entries=[entry for each in booked for entry in _entries(each)],
        entries_lacking=max(counted - len(listed), 0),
        not_booked=len(listed) - len(booked),
        join_before=join_before,
        join_after=join_after,
    )


def _joins(statement: Any) -> tuple[str, str]:
    """The numbers of this page and the next, where there are others. The statement may have pages, or its message."""
    message = statement.getparent()
    own = [page for name in ("Stmt", "Rpt", "Ntfctn") for page in _all(statement, f"{name}Pgntn")]
    for page in own or _all(message, "GrpHdr/MsgPgntn"):
        together = [statement] if own else message.findall(statement.tag)
        number = int(_text(page, "PgNb") or 1)
        follows = number > 1 and statement is together[0]
        goes_on = _text(page, "LastPgInd") in ("false", "0") and statement is together[-1]
        return str(number) if follows else "", str(number + 1) if goes_on else ""
    return "", ""


def _balances(statement: Any) -> tuple[Decimal | None, Decimal | None]:
    """One page of a long statement has an interim balance at either end, or at both."""
    balances = [(_text(each, "Tp/CdOrPrtry/Cd"), _signed(each, "Amt")) for each in _all(statement, "Bal")]
    by_kind = dict(balances)
    interim = [amount for kind, amount in balances if kind == "ITBD"]
    opening = by_kind.get("OPBD", by_kind.get("PRCD"))
    closing = by_kind.get("CLBD")
    if closing is None and interim:
        closing = interim.pop()
    if opening is None and interim:
        opening = interim[0]
    return opening, closing


def _entries(entry: Any) -> Iterator[Entry]:
    """A batch gives a row for each of its payments, where those add up to it."""
    amount, payments = _signed(entry, "Amt"), _all(entry, "NtryDtls/TxDtls")
    paths = ("Amt", "AmtDtls/TxAmt/Amt")
    if len(payments) > 1 and all(_text(payment, *paths) for payment in payments):
        parts = [_signed(payment, *paths, side=_text(entry, "CdtDbtInd")) for payment in payments]
        if sum(parts) == amount:
            yield from (_entry(entry, payment, part) for payment, part in zip(payments, parts, strict=True))
            return
    yield _entry(entry, payments[0] if len(payments) == 1 else entry, amount)


def _entry(entry: Any, payment: Any, amount: Decimal) -> Entry:
    is_reversal = _text(entry, "RvslInd") in ("true", "1")
    party = "RltdPties/Dbtr" if (amount > 0) != is_reversal else "RltdPties/Cdtr"
    remittance = [*_all(payment, "RmtInf/Strd/CdtrRefInf/Ref"), *_all(payment, "RmtInf/Ustrd")]
    return Entry(
        date=_text(entry, "BookgDt/Dt", "BookgDt/DtTm"),
        value_date=_text(entry, "ValDt/Dt", "ValDt/DtTm"),
        amount=amount,
        reference=_text(entry, "NtryRef"),
        bank_reference=_text(payment, "Refs/AcctSvcrRef") or _text(entry, "AcctSvcrRef"),
        end_to_end_id=_text(payment, "Refs/EndToEndId"),
        party=_text(payment, f"{party}/Nm", f"{party}/Pty/Nm"),
        party_account=_text(payment, f"{party}Acct/Id/IBAN", f"{party}Acct/Id/Othr/Id"),
        type=_text(entry, "BkTxCd/Domn/Fmly/SubFmlyCd", "BkTxCd/Prtry/Cd"),
        details=" ".join(each.text or "" for each in remittance) or _text(entry, "AddtlNtryInf"),
    )


def _signed(element: Any, *paths: str, side: str = "") -> Decimal:
    amount, side = read_number(_text(element, *paths)), _text(element, "CdtDbtInd") or side
    if amount is None or side not in ("CRDT", "DBIT"):
        raise ValueError(f"line {element.sourceline}: Amt, CdtDbtInd")
    return -amount if side == "DBIT" else amount


def _text(element: Any, *paths: str) -> str:
    """At the first of the paths that has any."""
    texts = (element.findtext(_in_any_namespace(path), "").strip() for path in paths)
    return next(filter(None, texts), "")


def _all(element: Any, path: str) -> list[Any]:
    return list(element.iterfind(_in_any_namespace(path)))


@cache
def _in_any_namespace(path: str) -> str:
    return "/".join(f"{{*}}{step}" for step in path.split("/"))
