"""Writing rows to a file that a spreadsheet may open. A user's text stays text."""

from pathlib import Path

import polars as pl

_NUMBER = r"^[-+]?[0-9,]*\.?[0-9]+$"
_FORMULA = r"^[\s\x{feff}]*[=+\-@＝＋－＠]|^[\t\r]"
_CONTROLS = [chr(code) for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n\r"]


def without_controls(text: pl.Expr) -> pl.Expr:
    """Shown, not dropped: two keys that differ by one must not look the same."""
    return text.str.replace_many(_CONTROLS, [f"\\x{ord(character):02x}" for character in _CONTROLS])


def _inert(text: pl.Expr) -> pl.Expr:
    acts = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return without_controls(pl.when(acts).then("'" + text).otherwise(text))


def write_rows(rows: pl.LazyFrame, path: Path, suffix: str, *, trusted: tuple[str, ...] = ()) -> None:
    """Streams them. `trusted` columns hold nobody's text but qsync's own."""
    if suffix == ".parquet":
        rows.sink_parquet(path)
        return
    schema = rows.collect_schema()
    headings = pl.DataFrame({"name": schema.names()}).select(_inert(pl.first())).to_series()
    columns = (
        (_inert(pl.nth(index)) if kind == pl.String and name not in trusted else pl.nth(index)).alias(heading)
        for index, ((name, kind), heading) in enumerate(zip(schema.items(), headings, strict=True))
    )
    rows.select(columns).sink_csv(
        path, include_bom=True, line_terminator="\r\n"
    )  # without the mark, Excel garbles Chinese
