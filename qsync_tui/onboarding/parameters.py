"""Which parameters of a read are its times and its pages. They become templates, and the rest are sent as they are.

    from=2026-03-01 00:00:00   →  "{{LAST_SYNC_TIME|datetime}}", and window.start
    to=2026-03-02 00:00:00     →  "{{CURRENT_TIME|datetime}}"
    pageNo=1, pageSize=20      →  "{{PAGE}}", "{{PAGE_SIZE}}", and paging.size
    status=1                      stays

Pages are told by their names and never by trying: `status=2` also brings other rows.
"""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from qsync_tui.config.document import Location
from qsync_tui.connectors.reply_claims import plain_name
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.dates import read_date
from qsync_tui.grammars.headings import is_of_time
from qsync_tui.onboarding.credentials import as_literal
from qsync_tui.onboarding.reads import Setting, name_at, scalars
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.setup_sentences import Draft

START, END = "LAST_SYNC_TIME", "CURRENT_TIME"
LEFT_OUT = Setting("{{none}}")  # a cursor, until the probe has found where a reply gives the next

# These are of names in lower case, with nothing but their letters.
_PAGING = {
    "PAGE_SIZE": r"(page|per)?(size|limit)|perpage|page(rows|length|len)|ps|rows|count|length|top|take|first"
    r"|max(results|records|rows|count|items)|(rows|items|results|records)perpage|limitpagelength",
    "PAGE": r"p|pn|current|(cur|curr|current)?page(no|num|number|index|idx)?",
    "OFFSET": r"(page)?offset|skip(count)?|start(row|index|at|position)?|from|limitstart",
    "NEXT": r"(next|page|start)?cursor|(next)?(page|continuation)token|nexttoken|skiptoken|marker|(page)?after",
}
_STARTS = re.compile(r"start|begin|from|since|after|min|(^|[^a-z])(gte?|ge)($|[^a-z])|>|开始|起")
_ENDS = re.compile(r"end|until|till|before|max|stop|(^|[^a-z])(to|lte?|le)($|[^a-z])|<|结束|截止|止")
_OF_THE_REQUEST = re.compile(r"_?(t|ts|timestamp)?")  # when it was sent, or a number that defeats a cache
_WRITTEN = re.compile(
    r"(?<!\d)20\d\d(?P<dash>[-/])\d\d(?P=dash)\d\d"
    r"(?:(?P<between>[T ])\d\d:\d\d(?P<seconds>:\d\d)?(?P<fraction>\.\d+)?(?P<zone>Z|[-+ ]\d\d:\d\d(?![:\d]))?)?"
)
_NUMBERS = {
    r"1\d{12}": "ms",
    r"1\d{9}": "seconds",
    r"20\d{6}": "strftime('%Y%m%d')",
    r"20\d{12}": "strftime('%Y%m%d%H%M%S')",
}
_MONTH = re.compile(r"(20\d\d)(-?)(0[1-9]|1[0-2])")
_FILTER_OF_PATTERN = {"%Y-%m-%d": "date", "%Y-%m-%d %H:%M:%S": "datetime"}


class Time(NamedTuple):
    location: Location
    place: tuple[int, int]  # in the parameter's text
    value: datetime
    style: str  # the filter that writes it so
    edge: str | None  # as the words around it say


@dataclass
class Roles:
    templates: dict[Location, Setting] = field(default_factory=dict)
    paging: dict[str, Any] = field(default_factory=dict)
    window: dict[str, Any] = field(default_factory=dict)
    is_in_utc: bool = False
    notes: list[Message] = field(default_factory=list)


def paging_role(name: str) -> str | None:
    return next((role for role, names in _PAGING.items() if re.fullmatch(names, plain_name(name))), None)


def edge_of(words: str) -> str | None:
    """Which end of a range a name such as `beginTime` or `created_at[lte]` means, by its last such word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words).lower()
    signs = [(found.end(), edge) for edge, sign in ((START, _STARTS), (END, _ENDS)) for found in sign.finditer(spaced)]
    return max(signs)[1] if signs else None


def could_be_time(name: str) -> bool:
    return is_of_time(name) or plain_name(name) in ("from", "to", "start", "begin", "end", "after", "before")


def roles_in(request: dict[str, Any], zone: tzinfo) -> Roles:
    values = {location: value for location, value in scalars(request) if location != ("method",)}
    roles = Roles()
    _find_times(values, zone, roles)
    _find_pages({location: value for location, value in values.items() if location not in roles.templates}, roles)
    return roles


def _find_pages(values: dict[Location, Any], roles: Roles) -> None:
    for location, value in values.items():
        if paging_role(name_at(location)) == "NEXT" and not _WRITTEN.match(str(value)):
            roles.templates[location] = LEFT_OUT
    found = _counts_by_role(values)
    for role, location in found.items():
        roles.templates[location] = _lone(role, location, values[location])
    if "PAGE_SIZE" in found:
        roles.paging["size"] = max(int(values[found["PAGE_SIZE"]]), 1)
    if "PAGE" in found and int(values[found["PAGE"]]) == 0:
        roles.paging["first"] = 0


def _counts_by_role(values: dict[Location, Any]) -> dict[str, Location]:
    """The page, the offset and the size, of which each is a small number."""
    found: dict[str, Location] = {}
    for location, value in values.items():
        role = paging_role(name_at(location))
        if role and role != "NEXT" and _is_count(location, value):
            found.setdefault(role, location)
    if {"PAGE", "OFFSET"} <= found.keys() and plain_name(name_at(found["OFFSET"])) in ("start", "from"):
        del found["OFFSET"]  # beside a page, it may be anything
    return found


def _is_count(location: Location, value: Any) -> bool:
    is_in_a_list = isinstance(location[-1], int)
    return not is_in_a_list and bool(re.fullmatch(r"\d{1,7}", exact_json.text_of(value) or ""))


def _lone(expression: str, location: Location, example: Any) -> Setting:
    """In JSON, a number that was sent as text stays text."""
    is_quoted = isinstance(example, str) and (location[0] == "json" or len(location) > 2)
    return Setting(f"{{{{{expression}{'|string' if is_quoted else ''}}}}}")


def _find_times(values: dict[Location, Any], zone: tzinfo, roles: Roles) -> None:
    times = [time for location, value in values.items() for time in _times_in(location, value)]
    edges = _edges([time for time in times if not _is_of_the_request(time.location)], roles)
    _set_window(edges, values, zone, roles)
    for time in times:
        if time not in edges:
            _set_other_time(time, values[time.location], roles)


def _is_of_the_request(location: Location) -> bool:
    return bool(_OF_THE_REQUEST.fullmatch(name_at(location).lower()))


def _set_window(edges: dict[Time, str], values: dict[Location, Any], zone: tzinfo, roles: Roles) -> None:
    for location in {time.location for time in edges}:
        own = {time: edge for time, edge in edges.items() if time.location == location}
        roles.templates[location] = _with_times(values[location], own)
    roles.is_in_utc = any(time.style.endswith("Z')") for time in edges)
    for time, edge in edges.items():
        if edge == START:
            roles.window = {"start": _day_of(time.value, UTC if roles.is_in_utc else zone), **roles.window}


def _set_other_time(time: Time, value: Any, roles: Roles) -> None:
    name = name_at(time.location)
    if name == "_":
        roles.templates[time.location] = LEFT_OUT
    elif _is_of_the_request(time.location):
        roles.templates[time.location] = _with_times(value, {time: END})
    else:
        roles.notes.append(Draft.fixed_time(name))


def _day_of(value: datetime, zone: tzinfo) -> str:
    return f"{value.astimezone(zone) if value.tzinfo else value:%Y-%m-%d}"


def _edges(times: list[Time], roles: Roles) -> dict[Time, str]:
    starts = [time for time in times if time.edge == START]
    ends = [time for time in times if time.edge == END]
    if starts and ends:
        return {starts[0]: START, min(ends, key=lambda end: _unlikeness(starts[0], end)): END}
    if len(times) == 2:
        return _unnamed_range(*times)
    return _lone_edge(times[0], roles) if len(times) == 1 else {}


def _unnamed_range(one: Time, other: Time) -> dict[Time, str]:
    """Two times that are written alike are a range if they are one parameter's, or if either is named as an edge."""
    if one.style != other.style:
        return {}
    start, end = sorted((one, other), key=lambda time: time.value)
    is_one_parameter = start.location[:-1] == end.location[:-1] and name_at(start.location) == name_at(end.location)
    return {start: START, end: END} if is_one_parameter or start.edge or end.edge else {}


def _unlikeness(start: Time, end: Time) -> int:
    """Of `created_to` and `updated_to`, only one goes with `updated_from`."""
    return len(set(name_at(start.location).lower()) ^ set(name_at(end.location).lower()))


def _lone_edge(time: Time, roles: Roles) -> dict[Time, str]:
    has_clock = time.style in ("ms", "seconds", "iso", "datetime") or "%H" in time.style
    if time.edge and has_clock:
        return {time: time.edge}
    if time.edge or has_clock:
        return {}  # "since a day" can't be read in windows, so it stays, and each pull reads all that follows
    roles.window["period"] = "day" if time.style == "date" or "%d" in time.style else "month"
    return {time: START}


def _with_times(value: Any, edges: dict[Time, str]) -> Setting:
    text, pieces, done = exact_json.text_of(value) or "", [], 0
    for time, edge in sorted(edges.items(), key=lambda pair: pair[0].place):
        if time.place == (0, len(text)) and time.style in ("ms", "seconds"):
            return _lone(f"{edge}|{time.style}", time.location, value)
        as_number = "" if isinstance(value, str) else "|int"
        pieces += [as_literal(text[done : time.place[0]]), f"{{{{{edge}|{time.style}{as_number}}}}}"]
        done = time.place[1]
    return Setting("".join([*pieces, as_literal(text[done:])]))


def _times_in(location: Location, value: Any) -> list[Time]:
    text, name = exact_json.text_of(value) or "", name_at(location)
    whole, named_edge = (0, len(text)), edge_of(name)
    if (month := _MONTH.fullmatch(text)) and is_of_time(name):
        first_day = datetime(int(month[1]), int(month[3]), 1)
        return [] if named_edge else [Time(location, whole, first_day, f"strftime('%Y{month[2]}%m')", None)]
    style = next((style for pattern, style in _NUMBERS.items() if re.fullmatch(pattern, text)), None)
    if style and (moment := read_date(text)):
        return [Time(location, whole, moment, style, named_edge)] if _is_meant_as_time(location, style) else []
    return _written_times(location, text, named_edge)


def _is_meant_as_time(location: Location, style: str) -> bool:
    """A number that reads as one may as well be an id."""
    name = name_at(location)
    return could_be_time(name) or _is_of_the_request(location) or (style == "ms" and edge_of(name) is not None)


def _written_times(location: Location, text: str, named_edge: str | None) -> list[Time]:
    """A filter such as `created ge 2026-03-01 and created lt 2026-03-02` has several."""
    times = []
    for found in _WRITTEN.finditer(text):
        # A + that wasn't escaped in the address has become a space.
        written = re.sub(r"(?<=:\d\d) (?=\d\d:\d\d$)", "+", found[0])
        if moment := read_date(written):
            before = text[max(found.start() - 8, 0) : found.start()] if location != ("path",) else ""
            times.append(Time(location, found.span(), moment, _style_of(found), edge_of(before) or named_edge))
    return times


def _style_of(written: re.Match[str]) -> str:
    if written["zone"] not in (None, "Z"):
        return "iso"
    pattern = written["dash"].join(("%Y", "%m", "%d"))
    if written["between"]:
        pattern += f"{written['between']}%H:%M{':%S' if written['seconds'] else ''}"
    pattern += re.sub(r"\d", "0", written["fraction"] or "") + (written["zone"] or "")
    return _FILTER_OF_PATTERN.get(pattern, f"strftime('{pattern}')")
