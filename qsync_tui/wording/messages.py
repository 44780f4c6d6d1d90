"""What qsync has to say, as a code and its values. The words are in `wording/sentences/`, and are drawn last."""

import os
import pkgutil
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cache
from importlib import import_module
from string import Formatter
from typing import Any, Literal, TypeAlias

Language = Literal["en", "zh"]
Value: TypeAlias = "str | int | Message"

_CATALOG = "qsync_tui.wording.sentences"
_SENTENCES: dict[str, "Sentence"] = {}
_spoken: Language = "en"


def speak(language: Language) -> None:
    """Sets the language of this process. The engine serves many people, so it names one for each text instead."""
    global _spoken
    _spoken = language


def spoken() -> Language:
    return _spoken


def chosen_language(configured: str | None = None) -> Language:
    return "zh" if (os.environ.get("QSYNC_LANG") or configured or "").lower().startswith("zh") else "en"


class Message:
    __slots__ = ("code", "values")

    def __init__(self, code: str, values: tuple[Value, ...] = ()) -> None:
        self.code = code
        self.values = values

    def text(self, language: Language | None = None) -> str:
        language = language or _spoken
        values = [value.text(language) if isinstance(value, Message) else value for value in self.values]
        if self.code == _JOINED:
            return str(values[0]).join(map(str, values[1:]))
        if (sentence := sentence_of(self.code)) is None:  # stored by another release
            return " ".join(map(str, [self.code, *values]))
        return _FORMATTER.vformat(sentence.pattern(language), values, {})

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"{self.code}{self.values!r}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.code, self.values) == (other.code, other.values)

    def __hash__(self) -> int:
        return hash((self.code, self.values))

    def changed(self, change: Callable[[str], str]) -> "Message":
        """The message with `change` applied to every text in it, as for masking secrets."""
        return Message(self.code, tuple(_changed(value, change) for value in self.values))

    def packed(self) -> list[Any]:
        return [self.code, *(value.packed() if isinstance(value, Message) else value for value in self.values)]

    @classmethod
    def unpacked(cls, packed: list[Any] | str) -> "Message":
        if isinstance(packed, str):  # format 1 kept its sentences
            return verbatim(packed)
        return cls(packed[0], tuple(cls.unpacked(each) if isinstance(each, list) else each for each in packed[1:]))


class Sentence:
    """One thing to say, in each language. Its code is the name that its class gives it, such as `Gap.total_moved`.

    `{0}` is the first value. Whole numbers get separators, and `{0:row}` or `{0:entry|entries}` counts a noun.
    `{0:shell}` is quoted for a command.
    """

    def __init__(self, en: str, zh: str) -> None:
        self.en = en
        self.zh = zh
        self.code = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.code = f"{owner.__name__}.{name.rstrip('_')}"
        _SENTENCES[self.code] = self

    def __call__(self, *values: object) -> Message:
        return Message(self.code, tuple(map(_value, values)))

    def pattern(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


class Question(Sentence):
    """A doubt that the operator's word settles. It is shown with the command that gives the word."""


def shell_word(text: str) -> str:
    """As one argument of a command that the operator may paste. Chinese needs no quotes."""
    return text if re.fullmatch(r"[\w@%+=:,./-]+", text) else shlex.quote(text)


class _Formatter(Formatter):
    def get_value(self, key: int | str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """A message that an earlier release stored may have fewer values than its sentence has now."""
        return args[key] if isinstance(key, int) and key < len(args) else ""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "shell":
            return shell_word(str(value))
        if not isinstance(value, int):
            return str(value)
        one, _, many = format_spec.partition("|")
        if not one:
            return f"{value:,}"
        noun = one if value == 1 else many or f"{one}s"
        return f"{value:,} {noun}"


class Plain:
    verbatim = Sentence("{0}", "{0}")
    comma = Sentence(", ", "、")
    semicolon = Sentence("; ", "；")


_FORMATTER = _Formatter()
_JOINED = "Plain.joined"


def _value(value: object) -> Value:
    if isinstance(value, Enum):
        return word(value)
    if isinstance(value, Message) or type(value) is int:
        return value
    return "" if value is None else str(value)


def _changed(value: Value, change: Callable[[str], str]) -> Value:
    if isinstance(value, Message):
        return value.changed(change)
    return change(value) if isinstance(value, str) else value


def verbatim(text: "str | Message") -> Message:
    """Someone else's words, such as a vendor's error, which no language changes."""
    return text if isinstance(text, Message) else Plain.verbatim(text)


def joined(values: Iterable[object], by: "Sentence | str" = Plain.comma) -> Message:
    return Message(_JOINED, (by if isinstance(by, str) else by(), *map(_value, values)))


def pack(value: object) -> Any:
    """msgspec's hook for writing a message as its code and values."""
    if not isinstance(value, Message):
        raise NotImplementedError(type(value))
    return value.packed()


def unpack(kind: type, value: Any) -> Message:
    return value if isinstance(value, Message) else Message.unpacked(value)


def word(name: Enum) -> Message:
    """What a kind, a cause or a status is called."""
    return Message(f"Word.{name.value}")


def sentence_of(code: str) -> Sentence | None:
    return _SENTENCES.get(code) or all_sentences().get(code)


@cache
def all_sentences() -> dict[str, Sentence]:
    for module in pkgutil.iter_modules(import_module(_CATALOG).__path__):
        import_module(f"{_CATALOG}.{module.name}")
    return _SENTENCES
