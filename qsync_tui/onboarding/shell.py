"""A pasted command as its words. Nothing is run, and nothing is filled in.

    curl "https://erp.example.com/list" \\
      -H "X-Token: $TOKEN" --data-raw $'{"memo": "it\\'s"}'

`shlex` knows neither the last kind of quotes, which browsers write, nor which `$` the shell would have acted on. So
those are dealt with first. A variable comes out with `VARIABLE_MARK` on both sides of its name.
"""

import re
import shlex

from qsync_tui.basics.errors import UsageError
from qsync_tui.wording.sentences.setup_sentences import Curl

VARIABLE_MARK = "\0"  # no argument of a command can hold it

_VARIABLE = r"\$(?:\{(?P<braced>[A-Za-z_]\w*)\}|(?P<bare>[A-Za-z_][A-Za-z0-9_]*))"
_IN_QUOTES = re.compile(rf"\\(?P<escaped>[$`])|\\.|{_VARIABLE}|(?P<action>`|\$\()", re.DOTALL)
_PIECE = re.compile(
    r"(?P<continued>\\[ \t]*\r?\n)|\\.|'[^']*'"
    r"|\$'(?P<with_escapes>(?:[^'\\]|\\.)*)'"
    r'|(?P<in_quotes>"(?:[^"\\]|\\.)*")'
    rf"|{_VARIABLE}"
    r"|(?P<action>[`;|<>]|\$\(|&&|(?<!\S)&|&(?!\S))",  # a lone & inside an address was meant as part of it
    re.DOTALL,
)


def words_of(command: str) -> list[str]:
    command = command.strip().removeprefix("$ ").removesuffix(";")
    if '^"' in command:
        raise UsageError(Curl.for_windows())
    try:
        return shlex.split(_PIECE.sub(_for_shlex, command))
    except ValueError:
        raise UsageError(Curl.open_quote()) from None


def _for_shlex(piece: re.Match[str]) -> str:
    found = piece.groupdict()
    if found["action"]:
        raise UsageError(Curl.shell_action(found["action"]))
    if name := found["braced"] or found["bare"]:
        return f"{VARIABLE_MARK}{name}{VARIABLE_MARK}"
    if found.get("continued"):
        return " "
    if found.get("in_quotes"):
        return _IN_QUOTES.sub(_for_shlex, piece[0])
    if found.get("with_escapes") is not None:
        return shlex.quote(found["with_escapes"].encode("latin-1", "backslashreplace").decode("unicode_escape"))
    return found.get("escaped") or piece[0]
