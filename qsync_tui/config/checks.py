"""Problems that show only when settings are read together."""

import graphlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol
from urllib.parse import urlsplit

from jinja2 import TemplateError

from qsync_tui.config import templates
from qsync_tui.config.document import Document, Location
from qsync_tui.config.model import SECTIONS, Config, request_tree
from qsync_tui.config.precision import precision_of
from qsync_tui.config.settings import Connection, Reconciliation, Request, Strategy, Window
from qsync_tui.errors import suggest
from qsync_tui.secrets import VARIABLE
from qsync_tui.times import DAY

Problems = Iterator[tuple[Location, str]]

_PULL_VARIABLES = ("LAST_SYNC_TIME", "CURRENT_TIME", "PERIOD", "PAGE", "OFFSET", "NEXT", "PAGE_SIZE")


class Profile(Protocol):
    """What the config needs to know of a vendor or a type of auth."""

    is_vendor: ClassVar[bool]
    credentials: ClassVar[tuple[str, ...]]
    optional_credentials: ClassVar[tuple[str, ...]]
    options: ClassVar[dict[str, tuple[str, ...]]]
    defaults: ClassVar[dict[str, Any]]
    presets: ClassVar[dict[str, dict[str, Any]]]


def check_across(
    config: Config, names: Mapping[str, Sequence[str]], profiles: Mapping[str, Profile], document: Document
) -> None:
    def report(prefix: Location, problems: Problems) -> None:
        for location, message in problems:
            document.complain((*prefix, *location), message)

    for name, connection in config.settings.connections.items():
        report(("connections", name), _connection(connection, profiles))
    for name, strategy in config.settings.strategies.items():
        report(("strategies", name), _strategy(strategy, names))
    for name, pair in config.settings.reconciliations.items():
        report(("reconciliations", name), _reconciliation(pair, names))
    for name, delivery in config.settings.deliveries.items():
        here = ("deliveries", name)
        report(here, _reference(("connection",), delivery.connection, names["connections"]))
        report(here, _reference(("reconciliation",), delivery.reconciliation, names["reconciliations"]))
        report((*here, "request"), _request(delivery.request, None, names))
        if delivery.batches:
            report((*here, "batches", "request"), _request(delivery.batches.request, None, names))
    report((), _dependencies(config, [name for section in SECTIONS.values() for name in names[section]]))
    if VARIABLE.search(config.settings.database):
        document.complain(("database",), "${NAME} works only in connections, requests and alerts.notify.")


def _reference(location: Location, name: str | None, known: Sequence[str]) -> Problems:
    if name is not None and name not in known:
        yield location, f"{name} is not defined. {suggest(name, known)}"


def _connection(connection: Connection, profiles: Mapping[str, Profile]) -> Problems:
    if not VARIABLE.search(connection.url) and (problem := url_problem(connection.url)):
        yield ("url",), problem
    types = [name for name, profile in profiles.items() if not profile.is_vendor]
    if not connection.vendor and connection.auth and connection.auth.get("type") not in types:
        yield ("auth", "type"), f"unknown type of auth. {suggest(connection.auth.get('type', ''), types)}"
    elif profile := profiles.get(connection.dialect):
        known = (*profile.credentials, *profile.optional_credentials, *(() if connection.vendor else ("type",)))
        for name in connection.auth.keys() - known:
            yield ("auth", name), f"unknown setting. {suggest(name, known)}"
        for name in set(profile.credentials) - connection.auth.keys():
            yield ("auth", name), f"{connection.dialect} needs this setting."
        for name, value in connection.options.items():
            if name not in profile.options:
                yield ("options", name), f"unknown setting. {suggest(name, profile.options)}"
            elif value not in profile.options[name]:
                yield ("options", name), f"unknown value. {suggest(value, profile.options[name])}"


def url_problem(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        return "expected an address such as https://erp.example.com."
    return "put the user and password under auth, with type: basic." if parts.username else None


def _strategy(strategy: Strategy, names: Mapping[str, Sequence[str]]) -> Problems:
    for field, table in strategy.mapped.items():
        yield from _reference(("mapped", field), table, names["mappings"])
    if strategy.file:
        for name in strategy.model_fields_set & {"connection", "request", "window", "for_each", "deletions", "lookup"}:
            yield (name,), "doesn't apply to a file, which is read whole."
        return
    for name in ("connection", "request", "key"):
        if not getattr(strategy, name):
            yield (name,), "this setting is required, unless the strategy reads a file."
    yield from _reference(("connection",), strategy.connection, names["connections"])
    if (most := strategy.paging.max_size) and strategy.paging.size > most:
        yield ("paging", "size"), f"{strategy.paging.size} is over max_size, {most}."
    if strategy.request is None:
        return
    variables = (*_PULL_VARIABLES, *set.intersection(*(set(part) for part in strategy.parts)))
    broken = [(("request", *where), what) for where, what in _request(strategy.request, variables, names)]
    yield from broken
    for name, known in (("deletions", variables), ("lookup", ("KEY", "CURRENT_TIME", *variables[3:]))):
        if second := getattr(strategy, name):
            yield from (((name, "request", *where), what) for where, what in _request(second.request, known, names))
    if not broken:
        yield from _variables_fit(strategy, strategy.request)


def _variables_fit(strategy: Strategy, request: Request) -> Problems:
    used = templates.variables_in(request_tree(request))
    if "NEXT" in used and not strategy.response.next:
        yield ("response", "next"), "is required, as the request uses {{NEXT}}."
    for name in set().union(*strategy.parts) - used:
        yield ("for_each", name), f"the request never uses {{{{{name}}}}}, so every read would be the same."
    if strategy.window:
        yield from _window(strategy.window, request, used)
    elif used & {"LAST_SYNC_TIME", "PERIOD"}:
        yield ("window",), "is required, as the request filters by time. Add window: {start: 2026-03-01}."


def _window(window: Window, request: Request, used: set[str]) -> Problems:
    if window.start is None and not window.initial:
        yield ("window", "start"), "this setting is required, unless the first run is `initial: full`."
    if "PERIOD" in used and not window.period:
        yield ("window", "period"), "is required, as the request uses {{PERIOD}}."
    if not used & {"LAST_SYNC_TIME", "PERIOD"}:
        variable = "{{PERIOD}}" if window.period else "{{LAST_SYNC_TIME}}"
        yield ("window",), f"the request never uses {variable}, so every window would ask for the same rows."
    elif not window.period:
        precision = precision_of(request)
        if precision is None:
            yield ("request",), "its times are coarser than a day. Use window.period: month with {{PERIOD}}."
        elif precision.tick == DAY and "CURRENT_TIME" not in used:
            yield ("window",), "a lone date may mean that day or every day since. Set window.period: day."
        elif window.max_span and window.max_span < 3 * precision.tick:
            yield ("window", "max_span"), "is too short to widen. For one day per request, set window.period: day."


def _request(request: Request, variables: Sequence[str] | None, names: Mapping[str, Sequence[str]]) -> Problems:
    if request.body is not None and request.form is not None:
        yield ("form",), "a request has one body: json or form."
    if "://" in request.path.partition("?")[0]:
        yield ("path",), "give only the path; the host is the connection's url."
    for location, text in templates.located_texts(request_tree(request)):
        try:
            templates.compiled(text)
            used = templates.variables_in(text)
        except TemplateError as error:
            yield location, f"not a valid template: {error.message}"
            continue
        for name in used - set(variables) if variables is not None else ():
            yield location, f"unknown variable {name}. {suggest(name, variables or ())}"
        for _, table in templates.mappings_in(text):
            yield from _reference(location, table, names["mappings"])


def _reconciliation(pair: Reconciliation, names: Mapping[str, Sequence[str]]) -> Problems:
    yield from _reference(("source", "strategy"), pair.source.strategy, names["strategies"])
    yield from _reference(("target", "strategy"), pair.target.strategy, names["strategies"])
    if len(pair.source.key) != len(pair.target.key):
        yield ("target", "key"), "needs as many fields as the source's key."
    if pair.source == pair.target:
        yield ("target",), "is the same as the source, so the reconciliation could never fail."
    for index, rule in enumerate(pair.compare):
        yield from _reference(("compare", index, "mapping"), rule.mapping, names["mappings"])


def _dependencies(config: Config, known: Sequence[str]) -> Problems:
    for subject, entry in config.subjects.items():
        for name in entry.depends_on:
            yield from _reference((SECTIONS[subject.kind], subject.name, "depends_on"), name, known)
    try:
        graphlib.TopologicalSorter({subject: config.dependencies(subject) for subject in config.subjects}).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        path = " → ".join(subject.name for subject in reversed(cycle))
        yield (SECTIONS[cycle[0].kind], cycle[0].name, "depends_on"), f"a cycle of dependencies: {path}."
