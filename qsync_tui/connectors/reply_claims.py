"""What a reply says of itself, whether or not a setting names it: how it went, and how many rows there are.

Two replies to one listing, on a connection with no `errors` setting:

    {"code": 0,   "msg": "ok",            "data": {"total": 90, "list": [...]}}
    {"code": 401, "msg": "token expired", "data": {"total": 0,  "list": []}}

The first has rows, so its code, 0, is that of a good reply. The second has another, so it doesn't say "no rows". Had it
come first, its own words would have told. `is_good` is the whole of that rule, for a read, a write and a login alike.
The first also counts 90 rows; `pull/read/lessons.py` decides when such a number is believed.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from qsync_tui.config.settings import Errors
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_paths import ABSENT, dig, steps_of

# These are of names in lower case, with nothing but their letters.
_CODE = re.compile(r"(err|error|ret|return|result|resp|response|rsp|status|biz)?code|errno|ret|rc")
_STATUS = re.compile(r"status|state?|(is)?(success|ok)|succeeded|result")
_MESSAGE = re.compile(r"(err|error|ret|return|result|resp|rsp|status)?(msg|message)|detail|reason")
_ERROR = re.compile(r"errors?")
_WRAPPER = re.compile(r"head(er)?|meta(data)?|status|result|response(status)?|.*pag(e|er|ing|ination|einfo)")
_ROWS = "(count|num|number|size|rows?|records?|items|elements|results|entries|hits)"
_ROW_COUNT = re.compile(rf"(odata|rows?|records?|items?|data|results?)?(count|total)|total{_ROWS}+|numfound")
_PAGE_COUNT = re.compile(r"(total|num)?pages|(total|last)page|pagecount")
_COUNTING_HEADER = re.compile(r"x-(\w+-)?total(-count)?")

_CODE_VALUE = re.compile(r"-?\d{1,12}|true|false")
_SUCCESS_CODE = re.compile(r"0+|20[01]|true")
_FAILURE_CODE = re.compile(r"[45]\d\d|-\d+")
_SUCCESS_WORDS = re.compile(r"\b(ok|succe\w*|saved|created|no errors?)\b|^(none|null|无)$|(?<![不未])成功|已保存")
_FAILURE_WORDS = re.compile(r"^false$|fail|error|denied|expired|invalid|unsucce|失败|错误|异常|过期|[不未]成功")
_LONGEST_MESSAGE = 200

GoodCodes = Mapping[str, Collection[str]]  # by path, the values that good replies have had


class Count(NamedTuple):
    path: str
    number: int
    of_pages: bool = False


@dataclass(frozen=True)
class Shape:
    codes: Mapping[str, str] = field(default_factory=dict)  # by path, in lower case
    message: str = ""
    error: str | None = None  # the words in an `error` that isn't null
    is_hollow: bool = False  # the whole of it is `null`, `{}`, or only a message
    is_vouched_for: bool = False  # its code is one that the connection's `errors` calls ok

    @property
    def plain_codes(self) -> dict[str, str]:
        """Without those that may be data, as an order's own `code` beside its lines is."""
        return {path: value for path, value in self.codes.items() if _is_plain(value)}

    def masked(self, mask: Callable[[str], str]) -> "Shape":
        """For a reply whose words may be shown."""
        plain = self.plain_codes
        codes = {path: plain.get(path) or mask(value) for path, value in self.codes.items()}
        return replace(self, codes=codes, message=mask(self.message)[:_LONGEST_MESSAGE])

    def __str__(self) -> str:
        parts = [*(f"{path} {value}" for path, value in self.codes.items()), self.error or self.message]
        return ", ".join(filter(None, parts)) or "null / {}"


def is_good(shape: Shape, good: GoodCodes) -> bool:
    """Whether a reply may be taken at its word that there are no rows, or that a write was saved."""
    if shape.error or shape.is_hollow:
        return False
    return shape.is_vouched_for or _has_good_codes(shape, good)


def _has_good_codes(shape: Shape, good: GoodCodes) -> bool:
    # A field that differs between good replies is data, such as an order's status.
    steady = {path: values for path, values in good.items() if len(values) == 1}
    unfamiliar = {path: value for path, value in shape.codes.items() if path not in good}
    if not steady:
        return not _tells_of_failure(unfamiliar, shape.message)
    same_codes = all(shape.codes.get(path) in values for path, values in steady.items())
    return same_codes and not _tells_of_failure(unfamiliar, "")


def _tells_of_failure(codes: Mapping[str, str], message: str) -> bool:
    """By the usual ways of saying so, where there is no good reply to compare with."""
    values = codes.values()
    if any(map(_says_failure, values)):
        return True
    if not codes or says_success(message):
        return False
    if _says_failure(message):
        return True
    if any(_SUCCESS_CODE.fullmatch(value) or says_success(value) for value in values):
        return False
    return bool(message) or any(map(_FAILURE_CODE.fullmatch, values))


def _says_failure(words: str) -> bool:
    return bool(_FAILURE_WORDS.search(words.lower())) and not says_success(words)


def says_success(words: str) -> bool:
    return bool(_SUCCESS_WORDS.search(words.lower()))


def _is_plain(value: str) -> bool:
    return bool(_CODE_VALUE.fullmatch(value)) or says_success(value)


class Field(NamedTuple):
    path: str
    name: str  # in lower case, with nothing but its letters
    value: Any


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def beside(envelope: Any, rows: str | None) -> list[Field]:
    """The members of each object on the way to the rows. Without `rows`, those of the whole."""
    fields = []
    for path, onward in _way_to(rows):
        level = dig(envelope, path) if path else envelope
        fields += [each for each in _members(level, path) if each.path not in (onward, rows)]
    return fields


@lru_cache(maxsize=256)
def _way_to(rows: str | None) -> list[tuple[str, str]]:
    """The path of each object on the way, with that of the next."""
    steps = ("",) if rows is None else steps_of(rows)
    return list(pairwise(".".join(steps[:depth]) for depth in range(len(steps) + 1)))


def _members(value: Any, path: str) -> list[Field]:
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    if not isinstance(value, dict):
        return []
    return [Field(f"{path}.{name}" if path else name, plain_name(name), item) for name, item in value.items()]


def _scalars(fields: list[Field]) -> Iterator[Field]:
    """As text, with those inside such objects as `meta` and `header`."""
    for path, name, value in fields:
        if isinstance(value, dict):
            yield from _scalars(_members(value, path)) if _WRAPPER.fullmatch(name) else ()
        elif isinstance(value, exact_json.Twice):
            yield Field(path, name, " / ".join(map(exact_json.dumps, value.values)))
        elif value not in (None, "") and not isinstance(value, list):
            yield Field(path, name, exact_json.text_of(value))


def shape_of(envelope: Any, rows: str | None, described: Errors | None) -> Shape:
    """A code that the `errors` setting describes has been judged by it already."""
    if envelope in (None, {}):
        return Shape(is_hollow=True)
    fields = beside(envelope, rows)
    judged = described.code if described and dig(envelope, described.code) is not None else None
    codes, message = _codes_and_message(fields)
    only_message = not (codes or judged) and rows is not None and dig(envelope, rows, ABSENT) is ABSENT
    is_hollow = only_message and bool(message) and not says_success(message)
    return Shape(codes, message, _error_among(fields, judged), is_hollow, is_vouched_for=bool(judged))


def _codes_and_message(fields: list[Field]) -> tuple[dict[str, str], str]:
    if any(each.name == "id" for each in fields):  # JSON-RPC's `result` is data
        fields = [each for each in fields if each.path != "result"]
    scalars = list(_scalars(fields))
    codes = {each.path: each.value.lower() for each in scalars if _is_code(each)}
    return codes, next((each.value for each in scalars if _MESSAGE.fullmatch(each.name)), "")


def _error_among(fields: list[Field], judged: str | None) -> str | None:
    for each in fields:
        if _ERROR.fullmatch(each.name) and not _holds(each, judged) and not _is_no_error(each.value):
            return _words_of(each.value)
    return None


def _holds(member: Field, path: str | None) -> bool:
    return path is not None and f"{path}.".startswith(f"{member.path}.")


def _is_code(scalar: Field) -> bool:
    if scalar.name == "result":  # a number there is often the new document's id
        return not scalar.value.isdecimal()
    return bool(_CODE.fullmatch(scalar.name) or _STATUS.fullmatch(scalar.name))


def _is_no_error(error: Any) -> bool:
    """The ways in which servers fill the field when all is well."""
    if isinstance(error, dict) and exact_json.text_of(error.get("code")) == "0":
        return True
    texts = (text.lower() for text in exact_json.leaves(error).values() if text)
    return all(text in ("0", "false", "[]", "{}") or _SUCCESS_WORDS.fullmatch(text) for text in texts)


def _words_of(error: Any) -> str:
    """Only its messages where it has some, since a server's traceback may come before them."""
    texts = {path: text for path, text in exact_json.leaves(error).items() if text}
    messages = [text for path, text in texts.items() if path.endswith("message")]
    return ": ".join(messages or texts.values())


def counts_in(fields: list[Field], headers: Mapping[str, str]) -> list[Count]:
    """The whole numbers that may count the rows or the pages."""
    named = [Field(f"header:{name}", "total", headers[name]) for name in headers if _COUNTING_HEADER.fullmatch(name)]
    return [
        Count(path, int(text), of_pages=not _ROW_COUNT.fullmatch(name))
        for path, name, text in (*named, *_scalars(fields))
        if text.isdecimal() and len(text) < 16 and (_ROW_COUNT.fullmatch(name) or _PAGE_COUNT.fullmatch(name))
    ]
