"""How a panel or a page says when each of its keys applies.

    BINDINGS = [key("m", "map", Press.map, Does.map)]

    @action(when=lambda self: self.table.selected, writes=True)
    async def action_map(self) -> None:
        await map_value(self.desk, self.table.row.table, self.table.row.value)

The key is in the footer only while a row is selected, and `--read-only` removes it. Because the method is `async`, it
runs as a flow: it may await dialogs and the engine, and later keys wait for it.
"""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from inspect import iscoroutinefunction
from typing import Any, ClassVar

from textual.binding import Binding, BindingType

from qsync_tui.tui.desk import Desk


class HasActions:
    BINDINGS: ClassVar[list[BindingType]]
    desk: Desk

    @classmethod
    def _method_of(cls, action: str) -> object:
        return getattr(cls, f"action_{action.partition('(')[0]}", None)

    @classmethod
    def offers(cls, action: str, desk: Desk) -> bool:
        return not (desk.read_only and getattr(cls._method_of(action), "writes", False))

    @classmethod
    def offered_bindings(cls, desk: Desk) -> Sequence[Binding]:
        """One for each key, whether or not it applies to what is selected."""
        return [each for each in Binding.make_bindings(cls.BINDINGS) if cls.offers(each.action, desk)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        applies = getattr(self._method_of(action), "when", None)
        return self.offers(action, self.desk) and (applies is None or bool(applies(self)))


def action(
    *, when: Callable[[Any], object] | None = None, writes: bool = False
) -> Callable[[Callable[..., object]], Callable[..., None]]:
    def decorate(method: Callable[..., Any]) -> Callable[..., None]:
        async def flow(owner: HasActions, *arguments: object) -> None:
            if when is None or when(owner):  # the rows may have been replaced since the key was pressed
                await method(owner, *arguments)

        @wraps(method)
        def run(owner: HasActions, *arguments: object) -> None:
            if iscoroutinefunction(method):
                owner.desk.start(partial(flow, owner, *arguments))
            else:
                method(owner, *arguments)

        vars(run).update(when=when, writes=writes)
        return run

    return decorate
