"""Unicode's normal forms for a column. Normalising is slow, so only the texts that could change are put through it."""

from typing import Literal

import polars as pl

_STEADY = r" -~¥€£\x{4e00}-\x{9fff}"  # ASCII, three currency marks, and the common Chinese characters
_COULD_CHANGE = {"NFKC": f"[^{_STEADY}]", "NFC": rf"[^{_STEADY}\x{{3001}}-\x{{301f}}\x{{ff01}}-\x{{ff5e}}]"}


def in_form(texts: pl.Series, form: Literal["NFC", "NFKC"]) -> pl.Series:
    places = texts.str.contains(_COULD_CHANGE[form]).arg_true()
    return texts.clone().scatter(places, texts.gather(places).str.normalize(form)) if len(places) else texts
