"""An exported file as a source of pages."""

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import Encoding
from qsync_tui.config import templates
from qsync_tui.config.field_lines import at_its_setting
from qsync_tui.config.model import Config
from qsync_tui.config.patterns import files_of
from qsync_tui.connectors.files.bank_statements import Statement
from qsync_tui.connectors.files.file_bytes import NoColumn
from qsync_tui.connectors.files.lacking_statements import lacking_among
from qsync_tui.connectors.files.overlaps import Overlaps
from qsync_tui.connectors.files.saving import digest_of, saved_as
from qsync_tui.connectors.files.table import Table, open_table
from qsync_tui.connectors.source import Page, Position, Source, Stream
from qsync_tui.grammars.spans import Span
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message, Plain, joined
from qsync_tui.wording.sentences.connection_sentences import Link

_DOUBTS_SHOWN = 3


class FileSource(Source, Stream):
    def __init__(self, config: Config, name: str) -> None:
        super().__init__()
        strategy = config.strategy(name)
        self._config = config
        self._name = name
        self._strategy = strategy
        self._path = config.resolve(strategy.file or "")
        keys = [*strategy.key, *(field for side in config.sides_of(name) for field in side.key)]
        others = [
            strategy.time,
            *(cell.field for cell in config.cells[name] if cell.field not in (*strategy.required, *strategy.mapped)),
        ]
        self._keys, self._wanted = self._columns(keys), self._columns([*keys, *filter(None, others)])
        self._amounts = self._columns(config.amount_fields(name))

    def _columns(self, fields: list[str]) -> list[str]:
        """Those that the file must have. They also tell its header from a title."""
        paths = (self._strategy.path_of(field) for field in fields if field not in self._strategy.deleted_when)
        return list(dict.fromkeys(path for path in paths if not templates.is_template(path)))

    def listing(self, variables: Mapping[str, Any], *, deletions: bool = False) -> "FileSource":
        return self

    def describe(self, asked: Span | None, position: Position) -> str:
        return str(self._strategy.file)

    def check_columns(self) -> None:
        """Any other trouble with a file is for its pull to report: it may not have been exported yet."""
        for path in filter(Path.is_file, files_of(self._path)[-1:]):
            try:
                self._open(path)
            except NoColumn:
                raise
            except UsageError:
                return

    def _open(self, path: Path) -> Table:
        strategy = self._strategy
        encoding = Encoding(strategy.encoding) if strategy.encoding else None
        try:
            return open_table(
                path, self._wanted, sheet=strategy.sheet, keys=self._keys, amounts=self._amounts, encoding=encoding
            )
        except NoColumn as error:
            raise NoColumn(at_its_setting(self._config, self._name, error.column, error.said), error.column) from None

    def read(self, asked: Span | None) -> Generator[Page, None, None]:
        saved = saved_as(self._path)
        files = files_of(self._path)
        overlaps = Overlaps(self._wanted)
        notes, doubts, balances = [], [], []
        statements: list[Statement] = []
        path_of: dict[str, Path] = {}  # by the name of what it holds, as a zip holds a member
        for path in files:
            table = self._open(path)
            for rows in table.row_batches():
                yield Page(raws=rows.filter(overlaps.is_new(rows.texts)) if len(files) > 1 else rows, next=True)
            overlaps.next_file()
            notes += table.notes
            doubts += [(path, doubt) for doubt in table.doubts]
            balances += table.balances()
            statements += table.statements
            path_of |= {statement.file: path for statement in table.statements}
        doubts += [(path_of[statement.file], doubt) for statement, doubt in lacking_among(statements)]
        if saved_as(self._path, saved).digest != saved.digest:
            raise UsageError(Link.changed_while_read(self._path))
        yield Page(saved=replace(saved, balances=tuple(balances)), notes=notes, shortfall=_as_one(doubts))


def _as_one(doubts: list[tuple[Path, Message]]) -> Doubt | None:
    """The operator's word is about these very files, and not the next download."""
    if not doubts:
        return None
    doubted = list(dict.fromkeys(path for path, _ in doubts))
    said = joined([doubt for _, doubt in doubts[:_DOUBTS_SHOWN]], Plain.semicolon)
    return Doubt(DoubtCode.OWN_TOTAL, str(digest_of(doubted)), said)
