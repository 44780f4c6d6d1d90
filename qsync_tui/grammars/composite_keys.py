"""The one way in which a key is made from its fields, for `diff`, the store and a delivery.

parts         key
007           007
S1, 23        ["S1","23"]     a JSON list, so that it can't run together with S12, 3
S1, (blank)   none            nor has a row a key if a part is unreadable
"""

from collections.abc import Sequence

import polars as pl

from qsync_tui.grammars.cells import UNREADABLE

_BLANK = f"^ *$|^{UNREADABLE}"


def joined_keys(parts: Sequence[pl.Series], rows: int) -> pl.Series:
    if not parts:
        return pl.repeat(None, rows, dtype=pl.String, eager=True)
    if len(parts) == 1 and (parts[0] >= "!").all():  # none is blank, which is quicker to see than where one is
        return parts[0]
    key = pl.first()
    if len(parts) > 1:
        key = pl.struct(k=pl.concat_list(pl.all())).struct.json_encode().str.strip_prefix('{"k":').str.strip_suffix("}")
    is_whole = ~pl.any_horizontal(pl.all().str.contains(_BLANK).fill_null(True))
    columns = pl.DataFrame({str(index): part for index, part in enumerate(parts)})
    return columns.select(pl.when(is_whole).then(key)).to_series()
