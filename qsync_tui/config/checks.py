"""Problems that show only when settings are read together."""

import graphlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import prod
from typing import Any, ClassVar, Protocol
from urllib.parse import urlsplit

from qsync_tui.basics import limits
from qsync_tui.basics.errors import suggest
from qsync_tui.basics.secrets import VARIABLE
from qsync_tui.config import templates
from qsync_tui.config.document import Document, Location
from qsync_tui.config.model import SECTIONS, Config
from qsync_tui.config.patterns import files_of, would_be_read
from qsync_tui.config.precision import precision_of
from qsync_tui.config.settings import (
    Amount,
    Connection,
    Delivery,
    MatchRule,
    Parent,
    Reconciliation,
    Request,
    Strategy,
    Window,
)
from qsync_tui.config.template_language import RenderError
from qsync_tui.grammars.times import DAY
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.config_sentences import Setting

Problems = Iterator[tuple[Location, Message]]
_TIMES = ("LAST_SYNC_TIME", "CURRENT_TIME", "PERIOD")
_PAGING = ("PAGE", "OFFSET", "NEXT", "PAGE_SIZE", "LAST_ROW")
_NEED_AMOUNTS = ("tolerance", "many", "match", "totals_by", "skip_zero")
_NOT_FOR = {
    "file": {"connection", "window", "for_each", "deletions", "lookup"},
    "table": {"sheet", "encoding", "for_each", "deletions"},
    "query": {"sheet", "encoding", "deletions"},
    "request": {"sheet", "encoding"},
}


class Profile(Protocol):
    """What the config needs to know of a vendor or a type of auth."""

    is_vendor: ClassVar[bool]
    credentials: ClassVar[tuple[str, ...]]
    optional_credentials: ClassVar[tuple[str, ...]]
    options: ClassVar[dict[str, tuple[Any, ...]]]
    defaults: ClassVar[dict[str, Any]]
    presets: ClassVar[dict[str, dict[str, Any]]]
    write_presets: ClassVar[dict[str, dict[str, Any]]]


def url_problem(url: str) -> Message | None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        return Setting.not_an_address()
    return Setting.password_in_url() if parts.username else None


def _under(prefix: Location, problems: Problems) -> Problems:
    return (((*prefix, *location), said) for location, said in problems)


class Checker:
    """`names` has every entry of each section, also those that were taken out as invalid."""

    def __init__(self, config: Config, names: Mapping[str, Sequence[str]], profiles: Mapping[str, Profile]) -> None:
        self._config = config
        self._settings = config.settings
        self._names = names
        self._profiles = profiles

    def report_to(self, document: Document) -> None:
        checks: dict[str, Any] = {"connections": self._connection, "strategies": self._strategy}
        checks |= {"reconciliations": self._reconciliation, "deliveries": self._delivery}
        for section, check in checks.items():
            for name, entry in getattr(self._settings, section).items():
                for location, said in check(entry):
                    document.complain((section, name, *location), said)
        for location, said in self._dependencies():
            document.complain(location, said)
        if VARIABLE.search(self._settings.database):
            document.complain(("database",), Setting.variable_misplaced())

    def _reference(self, location: Location, name: str | None, section: str) -> Problems:
        if name is not None and name not in self._names[section]:
            yield location, Setting.undefined(name, suggest(name, self._names[section]))

    def _connection(self, connection: Connection) -> Problems:
        if not (connection.is_database or VARIABLE.search(connection.url)) and (problem := url_problem(connection.url)):
            yield ("url",), problem
        yield from self._auth(connection)

    def _auth(self, connection: Connection) -> Problems:
        types = [name for name, profile in self._profiles.items() if not profile.is_vendor]
        if not connection.vendor and connection.auth and connection.auth.get("type") not in types:
            yield ("auth", "type"), Setting.unknown_auth(suggest(str(connection.auth.get("type", "")), types))
        elif profile := self._profiles.get(connection.dialect):
            yield from _credentials(connection, profile)
            yield from _options(connection, profile)
        if connection.dialect == "login" and isinstance(token := connection.auth.get("token"), str):
            yield from _under(("auth", "token"), self._templates(VARIABLE.sub("", token), ("REPLY", "REQUEST")))

    def _strategy(self, strategy: Strategy) -> Problems:
        for field, table in strategy.mapped.items():
            yield from self._reference(("mapped", field), table, "mappings")
        yield from _under(("fields",), self._fields(strategy.fields))
        yield from self._export(strategy)
        yield from _running_balance(strategy)
        ways = [way for way in _NOT_FOR if getattr(strategy, way)]
        if not ways:
            yield ("request",), Setting.required()
        elif len(ways) > 1:
            yield (ways[1],), Setting.one_way_to_read()
        else:
            yield from self._reading(strategy, ways[0])

    def _reading(self, strategy: Strategy, way: str) -> Problems:
        """`way` is the setting that says where the rows come from."""
        staged = {"window", "for_each", "lookup"} if strategy.reads_staged else set()
        for name in strategy.model_fields_set & (_NOT_FOR[way] | staged):
            yield (name,), Setting.not_for(way)
        if strategy.reads_staged:
            yield from self._staged_query(strategy)
        elif not strategy.file:
            yield from self._asking(strategy, way)
        elif not files_of(self._config.resolve(strategy.file)):
            yield ("file",), Setting.no_file_fits(strategy.file)

    def _fields(self, fields: Mapping[str, str]) -> Problems:
        computed = [name for name, text in fields.items() if templates.is_template(text)]
        for position, name in enumerate(computed):
            yield from self._templates({name: fields[name]}, None)
            if VARIABLE.search(fields[name]):
                yield (name,), Setting.variable_misplaced()
            for later in templates.variables_in(fields[name]).intersection(computed[position + 1 :]):
                yield (name,), Setting.field_loop(later)

    def _export(self, strategy: Strategy) -> Problems:
        if not strategy.export:
            return
        strategies = self._settings.strategies.values()
        resolve = self._config.resolve
        used = [each.file for each in strategies] + [each.export for each in strategies if each is not strategy]
        if not strategy.export.lower().endswith((".parquet", ".csv")):
            yield ("export",), Setting.bad_export()
        elif any(
            would_be_read(resolve(strategy.export), each)
            for each in (*self._config.files, *map(resolve, filter(None, used)))
        ):
            yield ("export",), Setting.export_overwrites()

    def _staged_query(self, strategy: Strategy) -> Problems:
        if not strategy.inputs:
            yield ("query",), Setting.reads_no_staged()
        known = {name.casefold() for name in self._names["strategies"]}
        for name in strategy.inputs:
            yield from self._reference(("query",), None if name.casefold() in known else name, "strategies")

    def _asking(self, strategy: Strategy, way: str) -> Problems:
        yield from self._suits(strategy.connection, is_database=way != "request")
        if (most := strategy.paging.max_size) and strategy.paging.size > most:
            yield ("paging", "size"), Setting.over_max_size(strategy.paging.size, most)
        if too_many := list(self._for_each(strategy)):
            yield from too_many
            return
        own = _own_variables(strategy)
        known = {*_TIMES, *(_PAGING if strategy.request else ()), *own}
        broken = list(_under((way,), self._asked(strategy.request, strategy.query, known)))
        yield from broken
        yield from self._second_request(strategy, "deletions", way, known)
        yield from self._second_request(strategy, "lookup", way, {"KEY", "CURRENT_TIME", *_PAGING, *own})
        if not broken:
            yield from _variables_fit(strategy)

    def _second_request(self, strategy: Strategy, name: str, way: str, variables: Collection[str]) -> Problems:
        if second := getattr(strategy, name):
            yield from _under((name, way), self._asked(second.request, second.query, variables))
            needed = "request" if strategy.request else "query"
            if not getattr(second, needed):
                yield (name, needed), Setting.required()

    def _suits(self, name: str | None, *, is_database: bool) -> Problems:
        if name is None:
            yield ("connection",), Setting.required()
        yield from self._reference(("connection",), name, "connections")
        connection = self._settings.connections.get(name or "")
        if connection and not VARIABLE.match(connection.url) and connection.is_database != is_database:
            yield ("connection",), (Setting.needs_database if is_database else Setting.needs_api)(name)

    def _for_each(self, strategy: Strategy) -> Problems:
        values = [values for group in strategy.for_each for values in group.values()]
        parents = [each for each in values if isinstance(each, Parent)]
        for parent in parents:
            yield from self._reference(("for_each",), parent.strategy, "strategies")
        if parents and not _may_have_parent(strategy, len(parents)):
            yield ("for_each",), Setting.one_parent()
        reads = sum(map(_reads_of, strategy.for_each))
        if reads > limits.FOR_EACH_READS:
            yield ("for_each",), Setting.too_many_reads(reads, limits.FOR_EACH_READS)

    def _asked(self, request: Request | None, query: str | None, variables: Collection[str] | None) -> Problems:
        if query and "{%" in query:
            yield (), Setting.only_expressions()
        if request and request.body is not None and request.form is not None:
            yield ("form",), Setting.two_bodies()
        if request and "://" in request.path.partition("?")[0]:
            yield ("path",), Setting.host_in_path()
        yield from self._templates(request.tree if request else query, variables)

    def _templates(self, tree: Any, variables: Collection[str] | None) -> Problems:
        for location, text in templates.located_texts(tree):
            try:
                templates.compiled(text)
            except RenderError as error:
                yield location, Setting.bad_template(error.said)
                continue
            for name in templates.variables_in(text).difference(variables) if variables is not None else ():
                yield location, Setting.unknown_variable(name, suggest(name, sorted(variables or ())))
            for _, table in templates.mappings_in(text):
                yield from self._reference(location, table, "mappings")

    def _reconciliation(self, pair: Reconciliation) -> Problems:
        for role, side in zip(("source", "target"), pair.sides, strict=True):
            yield from self._reference((role, "strategy"), side.strategy, "strategies")
            if not (side.key or pair.match):
                yield (role, "key"), Setting.key_or_match()
            if side.key_separator and len(side.key) != 1:
                yield (role, "key_separator"), Setting.separator_needs_one()
            yield from _under((role,), _amount(side.amount))
        if pair.source.key and pair.target.key and len(pair.source.key) != len(pair.target.key):
            yield ("target", "key"), Setting.key_lengths()
        if pair.source == pair.target:
            yield ("target",), Setting.same_sides()
        yield from self._comparisons(pair)
        yield from self._money(pair)

    def _comparisons(self, pair: Reconciliation) -> Problems:
        for index, rule in enumerate(pair.compare):
            yield from self._reference(("compare", index, "mapping"), rule.mapping, "mappings")
            if rule.kind == "time" and rule.tolerance.is_share:
                yield ("compare", index, "tolerance"), Setting.percent_for_time()
        strategies = [self._settings.strategies.get(side.strategy) for side in pair.sides]
        has_times = all(each.time for each in strategies if each)
        for index, match in enumerate(pair.match):
            yield from _under(("match", index), _match_rule(match, has_times))

    def _money(self, pair: Reconciliation) -> Problems:
        if bool(pair.source.currency) != bool(pair.target.currency):
            yield ("target" if pair.source.currency else "source", "currency"), Setting.one_currency()
        if any(pair.amounts) and not all(pair.amounts):
            yield ("target" if pair.amounts[0] else "source", "amount"), Setting.one_amount()
        if pair.tolerance and pair.tolerance.is_duration:
            yield ("tolerance",), Setting.duration_for_amount()
        if not all(pair.amounts):
            yield from _without_amounts(pair)

    def _delivery(self, delivery: Delivery) -> Problems:
        yield from self._suits(delivery.connection, is_database=False)
        yield from self._reference(("reconciliation",), delivery.reconciliation, "reconciliations")
        yield from _under(("request",), self._asked(delivery.request, None, None))
        if delivery.batches:
            yield from _under(("batches", "request"), self._asked(delivery.batches.request, None, None))

    def _dependencies(self) -> Problems:
        config = self._config
        known = [name for section in SECTIONS.values() for name in self._names[section]]
        for subject, entry in config.subjects.items():
            for name in set(entry.depends_on).difference(known):
                yield (
                    (SECTIONS[subject.kind], subject.name, "depends_on"),
                    Setting.undefined(name, suggest(name, known)),
                )
        try:
            graphlib.TopologicalSorter({subject: config.dependencies(subject) for subject in config.subjects}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            path = " → ".join(subject.name for subject in reversed(cycle))
            yield (SECTIONS[cycle[0].kind], cycle[0].name, "depends_on"), Setting.cycle(path)


def _own_variables(strategy: Strategy) -> set[str]:
    """Those that every `for_each` group gives, and `COLUMNS` where the config lists them."""
    own = set.intersection(*map(set, strategy.for_each or [{}]))
    return own | {"COLUMNS"} if strategy.response.column_names else own


def _may_have_parent(strategy: Strategy, parents: int) -> bool:
    return parents == 1 and len(strategy.for_each) == 1 and not strategy.window


def _reads_of(group: Mapping[str, Any]) -> int:
    return prod(len(values) for values in group.values() if isinstance(values, list))


def _match_rule(rule: MatchRule, has_times: bool) -> Problems:
    if not has_times and (rule.sum or rule.within is not None):
        yield ("sum" if rule.sum else "within",), Setting.needs_times()
    if rule.sum and rule.reversal:
        yield ("reversal",), Setting.sum_or_reversal()
    if rule.fee is not None and not rule.sum:
        yield ("sum",), Setting.needed_by("fee")


def _without_amounts(pair: Reconciliation) -> Problems:
    for name in _NEED_AMOUNTS:
        if getattr(pair, name):
            yield (name,), Setting.needs_amounts()


def _amount(amount: Amount | None) -> Problems:
    if amount and not 0 < len(amount.fields) == len(set(amount.fields)):
        yield ("amount",), Setting.each_field_once()


def _running_balance(strategy: Strategy) -> Problems:
    yield from _amount(strategy.amount)
    if strategy.balance and not strategy.amount:
        yield ("amount",), Setting.needed_by("balance")
    if strategy.account and not strategy.balance:
        yield ("balance",), Setting.needed_by("account")


def _credentials(connection: Connection, profile: Profile) -> Problems:
    known = (*profile.credentials, *profile.optional_credentials, *(() if connection.vendor else ("type",)))
    for name in connection.auth.keys() - known:
        yield ("auth", name), Setting.unknown(suggest(name, known))
    for name in set(profile.credentials) - connection.auth.keys():
        yield ("auth", name), Setting.needed_by(connection.dialect)
    for name, value in connection.auth.items():
        if isinstance(value, dict) != (name == "request"):
            yield ("auth", name), Setting.expected_group() if name == "request" else Setting.expected_one()


def _options(connection: Connection, profile: Profile) -> Problems:
    for name, value in connection.options.items():
        if name not in profile.options:
            yield ("options", name), Setting.unknown(suggest(name, profile.options))
        elif value not in profile.options[name] and ... not in profile.options[name]:
            yield ("options", name), Setting.unknown_value(suggest(value, map(str, profile.options[name])))


def _variables_fit(strategy: Strategy) -> Problems:
    used = templates.variables_in(strategy.asks)
    if "NEXT" in used and not strategy.response.next:
        yield ("response", "next"), Setting.required_as_used("NEXT")
    for name in set().union(*strategy.for_each) - used:
        yield ("for_each", name), Setting.never_used(name)
    if strategy.window:
        yield from _window(strategy, strategy.window, used)
    elif "PERIOD" in used or ("LAST_SYNC_TIME" in used and not strategy.query):  # which then reads all of time
        yield ("window",), Setting.needs_window()


def _window(strategy: Strategy, window: Window, used: set[str]) -> Problems:
    if window.start is None and not window.initial:
        yield ("window", "start"), Setting.needs_start()
    if "PERIOD" in used and not window.period:
        yield ("window", "period"), Setting.required_as_used("PERIOD")
    if strategy.table:
        if not strategy.time:
            yield ("time",), Setting.table_needs_time()
    elif not used & {"LAST_SYNC_TIME", "PERIOD"}:
        yield ("window",), Setting.never_used("PERIOD" if window.period else "LAST_SYNC_TIME")
    elif not window.period:
        yield from _widening(strategy, window)


def _widening(strategy: Strategy, window: Window) -> Problems:
    if (precision := precision_of(strategy)) is None:
        yield ("request",), Setting.coarse_times()
    elif precision.tick == DAY and not precision.has_end:
        yield ("window",), Setting.lone_date()
    elif window.max_span and window.max_span < 3 * precision.tick:
        yield ("window", "max_span"), Setting.short_span()
