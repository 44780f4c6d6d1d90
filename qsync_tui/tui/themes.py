"""The dark theme and the light one, and which of them this account chose."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from platformdirs import user_config_path
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, WARN

FAINT = "#4a5366"
COVERED = "#3f9f6b"
# Text is coloured for a dark background, as the commands print it. This is each colour's twin for a light one.
_ON_LIGHT = {
    GOOD: "#157a3c",
    WARN: "#9a5b00",
    BAD: "#c62828",
    ACCENT: "#0b62c4",
    QUIET: "#5b6577",
    FAINT: "#aab2c0",
    COVERED: "#2f9460",
}


def _theme(name: str, colours: dict[str, str], *, text: str, background: str, bars: str, cursor: str) -> Theme:
    accent, quiet, faint = (colours.get(each, each) for each in (ACCENT, QUIET, FAINT))
    variables = {
        "quiet": quiet,
        "faint": faint,
        "cursor": cursor,
        "scrollbar": faint,
        "scrollbar-background": background,
    }
    return Theme(
        name, accent, foreground=text, background=background, panel=bars, dark=not colours, variables=variables
    )


DARK = _theme("qsync-dark", {}, text="#d7dde8", background="#12161f", bars="#1f2736", cursor="#25324a")
LIGHT = _theme("qsync-light", _ON_LIGHT, text="#1c2330", background="#fbfbfd", bars="#e6eaf1", cursor="#d7e6fb")


@lru_cache(1024)
def _for_light(style: Style | None) -> Style | None:
    if style and style.color and (twin := _ON_LIGHT.get(style.color.get_truecolor().hex)):
        return style + Style(color=twin)
    return style


class _ForLight(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, _for_light(style), control) for text, style, control in segments]


FOR_LIGHT = _ForLight()


def _choice_file() -> Path:
    return user_config_path("qsync") / "theme"


def remembered() -> Theme:
    with suppress(OSError):
        if _choice_file().read_bytes().strip() == b"light":
            return LIGHT
    return DARK


def remember(theme: Theme) -> None:
    _choice_file().parent.mkdir(parents=True, exist_ok=True)
    _choice_file().write_text("dark\n" if theme.dark else "light\n")
