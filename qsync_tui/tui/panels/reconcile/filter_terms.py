"""Writing the terms of a filter, and what the names in them are called on the screen."""

from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col

# The findings' own columns, by their names in a filter.
TITLES: dict[str, Sentence] = {
    "amount": Heading.amount,
    "age": Col.age,
    "key": Heading.key,
    "kind": Heading.kind,
    "cause": Heading.cause,
    "owner": Heading.owner,
    "note": Heading.note,
    "currency": Heading.currency,
    "day": Heading.day,
}


def title_of(name: str) -> Message | str:
    return TITLES[name]() if name in TITLES else name.removeprefix("row.")


def field_name(name: str) -> str:
    """As a filter names a field of the rows."""
    return f"row.{name}" if name in (*TITLES, "time", "is", "side", "acceptance") else name


def term(name: str, value: str | None) -> str:
    """The filter for just that value."""
    value = value or ""
    return f"{quoted(name)}{':' if quoted(value) == value else '='}{quoted(value)}"


def quoted(text: str) -> str:
    """Only where it must be. `shlex` would quote every Chinese word."""
    if all(character.isalnum() or character in "_-." for character in text):
        return text
    return "'{}'".format(text.replace("'", "'\"'\"'"))
