"""JSON Lines. Each line is checked to be one object, and passed on as it is."""

from collections.abc import Iterator

import msgspec
import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import undecodable
from qsync_tui.connectors.files.file_bytes import Source
from qsync_tui.grammars import exact_json
from qsync_tui.wording.sentences.file_sentences import File


class _AnyObject(msgspec.Struct):
    pass


_check = msgspec.json.Decoder(_AnyObject).decode


def _strict(text: str) -> str:
    try:
        _check(text)
    except msgspec.DecodeError:  # such as NaN, or half of an emoji
        _check(text := exact_json.dumps(exact_json.loads_leniently(text)))
    return text


def json_lines(source: Source) -> Iterator[pl.Series]:
    number = 0
    for block in source.blocks():
        texts = []
        for line in block.splitlines():
            number += 1
            try:
                if text := line.decode().strip():
                    texts.append(_strict(text))
            except UnicodeDecodeError as error:
                raise undecodable(source.name, error, number) from None
            except (ValueError, RecursionError):
                raise UsageError(File.not_an_object(source.name, str(number))) from None
        yield pl.Series(texts, dtype=pl.String)
