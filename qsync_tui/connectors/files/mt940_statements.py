"""SWIFT MT940, read by the `mt-940` library."""

import io
import logging
from decimal import Decimal
from typing import Any, ClassVar

import mt940

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.bank_statements import Entry, Statement
from qsync_tui.connectors.files.file_bytes import Source, damaged
from qsync_tui.grammars.amounts import money
from qsync_tui.wording.sentences.file_sentences import File

logging.getLogger("mt940").setLevel(logging.CRITICAL)  # it logs each error that it raises


class _EntryLine(mt940.tags.Statement):
    """Some banks write references longer than SWIFT's 16 characters, which the library would cut there."""

    pattern: ClassVar[str] = mt940.tags.Statement.pattern.replace("{0,16}", "*").replace("{0,23}", "*")


_EntryLine.__name__ = "Statement"  # the library finds a tag's processors by this name


def mt940_statements(source: Source) -> list[Statement]:
    text = io.StringIO(source.whole_text(file_limits.MARKUP_BYTES).decode(), newline=None)
    try:
        parsed = mt940.parse_statements(text, tags={_EntryLine.id: _EntryLine()}, options=mt940.Options.all())
    except (RuntimeError, ArithmeticError, LookupError, TypeError) as error:
        raise damaged(source.name, error.args[0] if isinstance(error, RuntimeError) else repr(error)) from None
    statements = [_statement(source.name, each) for each in parsed]
    if unfinished := [each for each in statements if each.opening is not None and each.closing is None]:
        raise UsageError(File.no_closing_balance(source.name, unfinished[0].number))
    return statements


def _statement(file: str, parsed: Any) -> Statement:
    data = parsed.data
    number = "/".join(filter(None, [data.get("statement_number"), data.get("sequence_number")]))
    return Statement(
        file=file,
        account=data.get("account_identification") or "",
        number=number or data.get("transaction_reference") or "",
        currency=parsed.currency or "",
        opening=_balance(data, "opening"),
        closing=_balance(data, "closing"),
        entries=[_entry(transaction.data) for transaction in parsed],
        join_before=_join(data, "opening"),
        join_after=_join(data, "closing"),
    )


def _join(data: dict[str, Any], end: str) -> str:
    """Pages meet at an intermediate balance, :62M: on one and :60M: on the next."""
    is_intermediate = data.get(f"intermediate_{end}_balance") and not data.get(f"final_{end}_balance")
    return f"{data.get('account_identification')} {money(_balance(data, end) or Decimal(0))}" if is_intermediate else ""


def _balance(data: dict[str, Any], end: str) -> Decimal | None:
    balance = data.get(f"final_{end}_balance") or data.get(f"intermediate_{end}_balance") or data.get(f"{end}_balance")
    return balance.amount.amount if balance else None


def _entry(data: dict[str, Any]) -> Entry:
    def text(*names: str) -> str:
        return " ".join(filter(None, map(data.get, names))).strip()

    return Entry(
        date=str(data.get("entry_date") or data["date"]),
        value_date=str(data["date"]),
        amount=data["amount"].amount,
        reference=text("customer_reference"),
        bank_reference=text("bank_reference"),
        end_to_end_id=text("end_to_end_reference"),
        party=text("applicant_name"),
        party_account=text("applicant_iban"),
        type=text("id"),
        details=text("transaction_details", "posting_text", "purpose", "additional_purpose", "extra_details"),
    )
