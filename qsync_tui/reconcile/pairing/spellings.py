"""Which source keys a target key could be another spelling of, and how it was altered."""

from collections.abc import Callable, Iterable

import polars as pl

from qsync_tui.api.kinds import Cause

SCIENTIFIC = r"[1-9]([.,][0-9]+)?[eE]\+?[1-3][0-9]"
_LONG = r"[1-9][0-9]{10,39}"
_ONLY_CASE = r"^[1-9A-Za-z\p{Han}][0-9A-Za-z_\p{Han}-]*$"
_BETWEEN_PARTS = "\x1f"
_EXCEL_DIGITS = 15

# Each undoes one kind of change, in this order. A key's cause is the last that it needs.
_UNDOING: dict[Cause, Callable[[pl.Expr], pl.Expr]] = {
    Cause.WHITESPACE: lambda key: key.str.replace_all(r"[\pZ\p{Cc}\p{Cf}]", ""),
    Cause.QUOTING: lambda key: key.str.replace(r"""^=?"(.+)"$|^['`‘’](.+?)'?$""", "${1}${2}"),
    Cause.ACCENT: lambda key: key.str.normalize("NFC"),
    Cause.FULL_WIDTH: lambda key: key.str.normalize("NFKC"),
    Cause.DASH: lambda key: key.str.replace_all(r"[\p{Pd}−]", "-"),
    Cause.CASE: lambda key: key.str.to_uppercase(),
    Cause.LEADING_ZEROS: lambda key: key.str.replace(r"^0+(.)", "${1}"),
    Cause.PRECISION: lambda key: key.str.replace(r"^([0-9]+)\.0+$", "${1}"),
}


def _parts(key: pl.Expr, count: int) -> list[pl.Expr]:
    return [key.str.json_decode(pl.List(pl.String)).list.get(index) for index in range(count)] if count > 1 else [key]


def _undone(part: pl.Expr) -> pl.Expr:
    for undo in _UNDOING.values():
        part = undo(part)
    return part


def folded(keys: pl.Series, parts: int = 1) -> pl.DataFrame:
    """`key`, and `fold`: one text for all of its spellings."""
    key, frame = pl.col("key"), keys.to_frame("key")
    plain = keys.str.contains(_ONLY_CASE)
    undone = pl.concat_str(map(_undone, _parts(key, parts)), separator=_BETWEEN_PARTS)
    return pl.concat(
        [frame.filter(plain).with_columns(fold=key.str.to_uppercase()), frame.filter(~plain).with_columns(fold=undone)]
    )


def alterations(source: pl.Series, target: pl.Series, parts: int) -> pl.Series:
    """For each pair of keys, the cause after whose undoing they are first alike."""
    each_part = {name: pl.concat_list(_parts(pl.col(name), parts)) for name in ("ours", "theirs")}
    left = pl.DataFrame({"ours": source, "theirs": target}).select(**each_part).with_row_index().explode(*each_part)
    causes = pl.repeat(next(iter(_UNDOING)).value, len(source), eager=True)
    for cause, undo in _UNDOING.items():
        causes = causes.scatter(left["index"].unique(), cause.value)
        left = left.with_columns(undo(pl.col(*each_part))).filter(pl.col("ours").ne_missing(pl.col("theirs")))
    return causes


def leads(orphans: pl.Series, source_keys: Iterable[pl.Series], parts: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `orphan` with a `lead`, and each source `key` with one. They fit where it is the same.

    The two aren't joined here, since a spreadsheet can round a million keys to one.
    """
    folds, rounded = folded(orphans, parts).rename({"key": "orphan"}), _rounded(orphans, parts)
    wanted = pl.concat([folds.rename({"fold": "lead"}), rounded.select("lead", orphan="key")], how="diagonal")
    found = []
    for keys in source_keys:
        offers = folded(keys, parts).rename({"fold": "lead"})
        offers = (
            pl.concat([offers, _roundings(keys, parts, rounded["digits"].unique().to_list())])
            if len(rounded)
            else offers
        )
        found.append(offers.join(wanted, on="lead", how="semi"))
    return wanted.join(pl.concat(found).unique(), on="lead", how="semi"), pl.concat(found).unique()


def _each_part(keys: pl.Series, parts: int) -> pl.DataFrame:
    """`key`, each `part` of it that is a long number, and the `rest` of the key."""
    each = _parts(pl.col("key"), parts)
    frames = (
        keys.to_frame("key").with_columns(
            part=part,
            rest=pl.concat_str([pl.lit(f"\0{index}"), *each[:index], *each[index + 1 :]], separator=_BETWEEN_PARTS),
        )
        for index, part in enumerate(each)
    )
    return pl.concat(frames).filter(pl.col("part").str.contains(rf"^({_LONG}(\.0)?|{SCIENTIFIC})$"))


def _lead(digits: pl.Expr | int, length: pl.Expr, head: pl.Expr) -> pl.Expr:
    return pl.format("{} {} {} {}", "rest", pl.lit(digits) if isinstance(digits, int) else digits, length, head).alias(
        "lead"
    )


def _as_float(part: pl.Expr) -> pl.Expr:
    return part.str.replace(",", ".", literal=True).cast(pl.Float64)


def _rounded(keys: pl.Series, parts: int) -> pl.DataFrame:
    """Keys that look like a long number after a spreadsheet or a float, by the `digits` that they keep."""
    numbers, part = _each_part(keys, parts), pl.col("part").str.strip_suffix(".0")
    is_scientific, mantissa = part.str.contains("(?i)e"), part.str.replace_all(r"(?i)[.,]|e.*", "")
    length = (
        pl.when(is_scientific)
        .then(part.str.extract(r"([0-9]+)$").cast(pl.Int64, strict=False) + 1)
        .otherwise(part.str.len_bytes())
    )
    digits = (
        pl.when(is_scientific)
        .then(mantissa.str.len_bytes().clip(6, _EXCEL_DIGITS))
        .otherwise(_EXCEL_DIGITS)
        .cast(pl.Int64)
    )
    numbers = numbers.with_columns(length=length, digits=digits).filter(
        is_scientific | (pl.col("length") > _EXCEL_DIGITS)
    )
    head = mantissa.str.pad_end(_EXCEL_DIGITS, "0").str.head(pl.col("digits"))
    cut = numbers.filter(is_scientific | part.str.slice(_EXCEL_DIGITS).str.contains("^0+$"))
    is_float = (
        is_scientific
        | part.str.ends_with("0")
        | (_as_float(part).cast(pl.Int128, strict=False).cast(pl.String) == part)
    )
    floats = numbers.filter(is_float).select("key", _lead(0, pl.lit(0), _as_float(part)), digits=pl.lit(0, pl.Int64))
    return pl.concat([cut.select("key", _lead(pl.col("digits"), pl.col("length"), head), "digits"), floats])


def _roundings(keys: pl.Series, parts: int, kept: list[int]) -> pl.DataFrame:
    """What each long number becomes when cut off, rounded, or made a float."""
    numbers, part = _each_part(keys, parts).filter(pl.col("part").str.contains(f"^{_LONG}$")), pl.col("part")
    found = []
    for digits in kept:
        padded = part.str.pad_end(_EXCEL_DIGITS + 1, "0")
        heads = (
            [padded.str.head(digits), (padded.str.head(digits + 1).cast(pl.Int64) + 5) // 10]
            if digits
            else [_as_float(part)]
        )
        found += [
            numbers.select("key", _lead(digits, part.str.len_bytes() if digits else pl.lit(0), head)) for head in heads
        ]
    return pl.concat(found)


def rounded_at_source(lacking: pl.Series, orphans: pl.Series, parts: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """As `leads`, where it is the source's key that was rounded."""
    rounded = _rounded(lacking, parts)
    whole = _roundings(orphans, parts, rounded["digits"].unique().to_list() or [0]).join(rounded, on="lead", how="semi")
    return whole.select("lead", orphan="key").unique(), rounded.select("key", "lead")
