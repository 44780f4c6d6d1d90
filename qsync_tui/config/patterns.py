"""A strategy's `file`, which may be a pattern such as `statements/bank_*.csv`."""

import glob
from pathlib import Path


def is_pattern(path: Path) -> bool:
    return bool({"*", "?"} & set(str(path)))


def _with_literal_brackets(path: Path) -> str:
    """Downloads are often called `bank[1].csv`."""
    return str(path).replace("[", "[[]")


def files_of(path: Path) -> list[Path]:
    """In order of name. Excel keeps a `~$` file beside each workbook that is open."""
    if not is_pattern(path):
        return [path]
    found = map(Path, glob.glob(_with_literal_brackets(path), recursive=True))  # noqa: PTH207
    return sorted(each for each in found if each.is_file() and not each.name.startswith("~$"))


def would_be_read(file: Path, path: Path) -> bool:
    """Whether writing `file` would change what `path` stands for."""
    return file.resolve().match(_with_literal_brackets(path.resolve()))
