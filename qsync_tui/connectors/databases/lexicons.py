"""Each dialect's comments, quotes and markers: enough of its SQL to see that a query is one SELECT, and to bind it.

In MySQL, `select 'it\\'s; so' # all; of them` is one statement. In PostgreSQL the same text would be three.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from qsync_tui.config.template_language import RenderError
from qsync_tui.wording.sentences.database_sentences import Sql

_TEXT = r"'(?:[^']|'')*+'"
_NAME = r'"[^"]*+"'
_LINE_COMMENT = r"--[^\r\n]*"
_COMMENT = r"/\*.*?\*/"
_NESTED_COMMENT = r"(?P<comment>/\*(?:(?&comment)|(?!\*/).)*+\*/)"

_SLOT = re.compile(r"\0(\d+)\0")
_STARTS_A_SELECT = re.compile(r"[\s(;]*(select|with|values|table)\b[^;]*[;\s]*", re.IGNORECASE)
# A number may run straight into a word, as in `1delete`. A word after a dot or an @ is a name.
_TOKEN = re.compile(r"0x[0-9a-f]*|\d+\.?\d*(?:e[-+]?\d*)?|[.@#]*[^\W\d][\w@#$]*|[()]")
_JOINS_SELECTS = ("union", "all", "except", "intersect")


class Statement(NamedTuple):
    text: str
    values: dict[str, Any]


class Slots:
    """Stands in for each value in a statement's text, until a dialect's marker takes its place."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def __call__(self, value: Any) -> str:
        number = len(self.values)
        self.values[f"v{number}"] = value
        return f"\0{number}\0"


@dataclass(frozen=True)
class Lexicon:
    not_code: tuple[str, ...]  # its quotes and comments
    marker: str  # of the value named {}
    name_quotes: str = '""'
    doubles_percent: bool = False
    folds_upwards: bool = False  # it keeps plain names in upper case, so they must not be quoted
    needs_semicolon: bool = True  # between two statements
    forbidden: frozenset[str] = frozenset()  # reserved words that a read-only transaction wouldn't stop

    def quoted(self, *parts: str) -> str:
        """Of a column, or of a table and perhaps its schema."""
        opening, closing = self.name_quotes[0], self.name_quotes[1]
        if self.folds_upwards and all(re.fullmatch(r"[a-z_][a-z0-9_]*", part) for part in parts):
            return ".".join(parts)
        return ".".join(opening + part.replace(closing, closing * 2) + closing for part in parts)

    def one_select(self, text: str) -> str:
        """The text without the semicolons around it. Raises `RenderError` if it is anything else."""
        code = regex.sub("|".join(self.not_code), lambda found: " " * len(found[0]), text, flags=regex.DOTALL)
        tokens = _TOKEN.findall(code.lower())
        has_second = not self.needs_semicolon and _outer_selects(tokens) > 1
        if not _STARTS_A_SELECT.fullmatch(code) or self.forbidden.intersection(tokens) or has_second:
            raise RenderError(Sql.one_select())
        if code.count("\0") < text.count("\0"):
            raise RenderError(Sql.value_in_text())
        return "".join(written for written, as_code in zip(text, code, strict=True) if as_code != ";").strip()

    def bound(self, text: str, slots: Slots) -> Statement:
        escaped = text.replace("%", "%%") if self.doubles_percent else text
        return Statement(_SLOT.sub(lambda slot: self.marker.format(f"v{slot[1]}"), escaped), slots.values)


def _outer_selects(tokens: list[str]) -> int:
    count = depth = 0
    before = ""
    for token in tokens:
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        elif token == "select" and depth == 0 and before not in _JOINS_SELECTS:
            count += 1
        before = token
    return count


# In double quotes, SQLite takes a misspelt name for a text.
SQLITE = Lexicon((_TEXT, _NAME, "`[^`]*`", r"\[[^]]*]", _LINE_COMMENT, _COMMENT), ":{}", name_quotes="``")
POSTGRESQL = Lexicon(
    (
        r"(?<![\w$])[eE]'(?:[^'\\]|''|\\.)*+'",
        r"(?<![\w$])(?P<dollars>\$(?:[^\W\d]\w*)?\$).*?(?P=dollars)",
        _TEXT,
        _NAME,
        _LINE_COMMENT,
        _NESTED_COMMENT,
    ),
    "%({})s",
    doubles_percent=True,
)
MYSQL = Lexicon(
    (
        r"'(?:[^'\\]|''|\\.)*+'",
        r'"(?:[^"\\]|\\.)*+"',
        "`[^`]*`",
        r"(?:#|--(?=\s|$))[^\n]*",
        r"/\*(?!M?!).*?\*/",  # what stands in /*! … */ is run
    ),
    "%({})s",
    name_quotes="``",
    doubles_percent=True,
    forbidden=frozenset({"into"}),  # a file on the server
)
SQL_SERVER = Lexicon(
    (_TEXT, _NAME, r"\[(?:[^]]|]])*+]", _LINE_COMMENT, _NESTED_COMMENT),
    "%({})s",
    name_quotes="[]",
    needs_semicolon=False,
    forbidden=frozenset(
        """alter backup begin checkpoint commit create dbcc declare delete deny drop exec execute goto grant if insert
        into kill print raiserror reconfigure restore return revert revoke rollback save set setuser shutdown trigger
        truncate update updatetext waitfor while writetext""".split()  # noqa: SIM905
    ),
)
ORACLE = Lexicon(
    (
        r"(?<![\w$#])[nN]?[qQ]'(?:\[.*?]|\{.*?}|\(.*?\)|<.*?>|(?P<mark>[^\s[{(<]).*?(?P=mark))'",
        _TEXT,
        _NAME,
        _LINE_COMMENT,
        _COMMENT,
    ),
    ":{}",
    folds_upwards=True,
)
