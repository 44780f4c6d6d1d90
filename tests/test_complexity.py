"""Functions stay simple. Unlike ruff, radon counts the branches inside expressions too."""

from pathlib import Path

from radon.complexity import cc_visit
from radon.visitors import Function

import qsync_tui

PACKAGE = Path(qsync_tui.__file__).parent


def complexities():
    for path in PACKAGE.rglob("*.py"):
        blocks = [each for each in cc_visit(path.read_text("utf-8")) if isinstance(each, Function)]
        for function in (*blocks, *(inner for each in blocks for inner in each.closures)):
            yield f"{path.relative_to(PACKAGE)}:{function.lineno} {function.name}", function.complexity


def test_few_functions_have_a_complexity_over_10_and_none_over_20():
    found = dict(complexities())
    over_10 = {name: complexity for name, complexity in found.items() if complexity > 10}
    assert [name for name, complexity in over_10.items() if complexity > 20] == []
    assert len(over_10) / len(found) <= 0.03, over_10
