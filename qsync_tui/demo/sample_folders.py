"""`qsync sample`: the folder that each of the manual's walk-throughs starts from."""

import csv
import re
from decimal import Decimal
from pathlib import Path

import xlsxwriter

from qsync_tui.basics.errors import UsageError
from qsync_tui.wording.messages import Language
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.result_sentences import Sample

_SHIPPED = Path(__file__).with_name("samples")
_MONEY = re.compile(r"-?\d+\.\d\d")
# Each file of a sample, and the file in `samples/` that it is made from in each language.
_FILES = {
    "files": {
        "payments.csv": "payments.{}.csv",
        "vouchers.xlsx": "vouchers.{}.csv",
        "corrected.xlsx": "corrected_vouchers.{}.csv",
    },
    "close": {
        "qsync.yaml": "close_config.{}.yaml",
        "bank_03.csv": "march_bank.{}.csv",
        "ledger_03.csv": "march_ledger.{}.csv",
        "april/bank_04.csv": "april_bank.{}.csv",
        "april/ledger_04.csv": "april_ledger.{}.csv",
    },
}


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise UsageError(Sample.exists(folder)) from None
    except OSError as error:
        raise UsageError(General.cant_write(folder, error.strerror)) from None


def write_files(sample: str, folder: Path, language: Language) -> list[str]:
    for name, shipped in _FILES[sample].items():
        text = (_SHIPPED / shipped.format(language)).read_text("utf-8")
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if path.suffix == ".xlsx":
            _write_workbook(path, text)
        else:
            path.write_text(text, "utf-8")
    return list(_FILES[sample])


def _write_workbook(path: Path, text: str) -> None:
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        money = workbook.add_format({"num_format": "#,##0.00"})
        for row, cells in enumerate(csv.reader(text.splitlines())):
            for column, cell in enumerate(cells):
                if _MONEY.fullmatch(cell):
                    sheet.write_number(row, column, Decimal(cell), money)
                else:
                    sheet.write_string(row, column, cell)
        sheet.autofit()
