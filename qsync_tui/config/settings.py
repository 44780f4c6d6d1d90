"""The settings of connections, strategies, reconciliations and deliveries. Durations are in milliseconds."""

import re
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag

from qsync_tui.config.setting_types import (
    Count,
    Credential,
    Crontab,
    Duration,
    Encoding,
    Filter,
    Json,
    Length,
    Lookback,
    OneOrMany,
    Percentage,
    QuietHours,
    Rate,
    Rates,
    Text,
    Texts,
    TimeText,
    Tolerance,
    Zone,
)
from qsync_tui.grammars.amounts import EXACTLY, Slack
from qsync_tui.grammars.times import DAY, MINUTE, SECOND

_OR_OFF = BeforeValidator(lambda value: None if value in ("off", "false") else value)
_OR_ON = BeforeValidator(lambda value: 1 if value in ("on", "true") else value)
_STAGED = re.compile(r'\bstaged"?\s*\.\s*(?:"([^"]+)"|(\w+))', re.IGNORECASE)
_SQL_TEXT = re.compile(r"'[^']*'|--.*")
DATABASES = ("sqlite", "postgresql", "postgres", "mysql", "mariadb", "mssql", "oracle")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Errors(Section):
    code: Text
    message: Text | None = None
    ok: Annotated[list[Text | None], OneOrMany] = ["0"]  # null: the code comes only with an error
    retry: Texts = []
    reauth: Texts = []


class ClientCertificate(Section):
    file: Text
    key: Text | None = None
    password: Text = Field(default="", repr=False)


class Connection(Section):
    url: Text
    vendor: Text | None = None
    auth: dict[str, Credential] = Field(default={}, repr=False)
    options: dict[str, Text] = {}
    headers: dict[str, Text] = Field(default={}, repr=False)
    timezone: Zone | None = None
    rate_limit: Rates = [Rate(5, SECOND)]
    concurrency: Count = 4
    retries: Annotated[int, Field(ge=0)] = 5
    timeout: Length = 60 * SECOND
    max_reply_mb: Count = 64
    errors: Errors | None = None
    encoding: Encoding | None = None
    ca: Text | None = None
    client_certificate: ClientCertificate | None = None
    old_tls: bool = False
    proxy: Text | None = Field(default=None, repr=False)
    quiet_hours: QuietHours = []

    @property
    def dialect(self) -> str:
        return self.vendor or str(self.auth.get("type", "none"))

    @property
    def is_database(self) -> bool:
        return self.url.partition("://")[0].lower() in DATABASES


class Request(Section):
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH"] | None, BeforeValidator(lambda value: value and str(value).upper())
    ] = None
    path: Text = ""
    query: dict[str, Json] = {}
    body: Json = Field(default=None, alias="json")
    form: dict[str, Json] | None = None
    headers: dict[str, Json] = {}

    @property
    def verb(self) -> str:
        return self.method or ("GET" if self.body is None and self.form is None else "POST")

    @property
    def tree(self) -> dict[str, Any]:
        """The parts that may hold templates, by their names in the config."""
        return {"path": self.path, "query": self.query, "json": self.body, "form": self.form, "headers": self.headers}


_PathOrNames = Annotated[
    Annotated[Text, Tag("[path]")] | Annotated[list[Text], Field(min_length=1), Tag("[names]")],
    Discriminator(lambda value: "[names]" if isinstance(value, list) else "[path]"),
]


class Response(Section):
    rows: Text = "."
    columns: _PathOrNames | None = None
    total: Text | None = None
    pages: Text | None = None
    has_more: Text | None = None
    next: Text | None = None
    absent_is_empty: bool = False

    @property
    def column_names(self) -> list[str]:
        """Where the config lists them, for a reply that doesn't."""
        return self.columns if isinstance(self.columns, list) else []


class Paging(Section):
    size: Count = 100
    first: Annotated[int, Field(ge=0)] | None = None
    max_size: Count | None = None
    max_pages: Count = 2000


class Window(Section):
    start: TimeText | None = None
    step: Length = DAY
    overlap: Duration = 10 * MINUTE
    settle: Duration = 0
    max_age: Length | None = None
    max_span: Length | None = None
    period: Literal["month", "day"] | None = None
    initial: Literal["full"] | None = None
    pause: Duration = 0


class SecondRequest(Section):
    request: Request | None = None
    query: Text | None = None
    response: Response | None = None


class Parent(Section):
    """In `for_each`: a field's value in each row of another strategy."""

    strategy: Text
    field: Text


_Values = Annotated[
    Annotated[Parent, Tag("[parent]")] | Annotated[list[Json], OneOrMany, Field(min_length=1), Tag("[values]")],
    Discriminator(lambda value: "[parent]" if isinstance(value, dict) and "strategy" in value else "[values]"),
]


class Sweep(Section):
    crontab: Crontab | None = None
    lookback: Lookback = 3 * DAY


class Breakers(Section):
    failures: Annotated[Count | None, _OR_OFF] = 20
    empty_runs: Annotated[Count | None, _OR_OFF] = None
    missing_fields: Annotated[Count | None, _OR_OFF, _OR_ON] = None


class Scheduled(Section):
    crontab: Crontab | None = None
    depends_on: Texts = []


class Amount(Section):
    """One field, or several that are added and taken away."""

    plus: Texts = []
    minus: Texts = []

    @property
    def fields(self) -> list[str]:
        return [*self.plus, *self.minus]

    @property
    def signs(self) -> list[int]:
        return [1 for _ in self.plus] + [-1 for _ in self.minus]

    @property
    def name(self) -> str:
        """Such as `credit − debit`."""
        return " − ".join([" + ".join(self.plus), *self.minus]).strip()


_Amount = Annotated[Amount, BeforeValidator(lambda value: value if isinstance(value, dict) else {"plus": value})]


class Strategy(Scheduled):
    connection: Text | None = None
    preset: Text | None = None
    file: Text | None = None
    sheet: Text | None = None
    encoding: Encoding | None = None
    request: Request | None = None
    table: Text | None = None
    query: Text | None = None
    export: Text | None = None
    response: Response = Response()
    paging: Paging = Paging()
    key: Texts = []
    time: Text | None = None
    time_format: Text | None = None
    time_is_stamp: bool = False
    amount: _Amount | None = None
    currency: Text | None = None
    balance: Text | None = None
    account: Texts = []
    payments: bool = False
    window: Window | None = None
    fields: dict[str, Text] = {}
    required: Texts = []
    mapped: dict[str, Text] = {}
    deleted_when: Filter = {}
    deletions: SecondRequest | None = None
    lookup: SecondRequest | None = None
    for_each: Annotated[list[dict[str, _Values]], OneOrMany] = []
    verify: Literal["confirm", "counts"] = "confirm"
    sweep: Annotated[Sweep | None, _OR_OFF] = Sweep()
    breakers: Breakers = Breakers()

    def path_of(self, field: str) -> str:
        """Where a field lies in the row as sent, if it is called by a staged name; or its template."""
        return self.fields.get(field, field)

    @property
    def asks(self) -> Any:
        """The templates that say what is asked for."""
        if self.request:
            return self.request.tree
        return self.query if self.connection else None

    @property
    def reads_staged(self) -> bool:
        return bool(self.query) and not self.connection

    @property
    def parent(self) -> tuple[str, Parent] | None:
        """The variable that another strategy's rows fill."""
        named = (each for group in self.for_each for each in group.items())
        return next(((name, values) for name, values in named if isinstance(values, Parent)), None)

    @property
    def inputs(self) -> list[str]:
        if self.reads_staged:
            return [quoted or bare for quoted, bare in _STAGED.findall(_SQL_TEXT.sub("", self.query or ""))]
        return [self.parent[1].strategy] if self.parent else []

    @cached_property
    def parts(self) -> list[dict[str, Any]]:
        """The listed variables of each read that one window takes."""
        groups = [{name: each for name, each in group.items() if isinstance(each, list)} for group in self.for_each]
        parts = [dict(zip(group, values, strict=True)) for group in groups for values in product(*group.values())]
        return parts or [{}]


class Side(Section):
    strategy: Text
    key: Texts = []
    key_separator: Annotated[Text, Field(min_length=1)] | None = None
    label: Text | None = None
    amount: _Amount | None = None
    currency: Text | None = None
    where: Filter = {}
    time_is_stamp: bool = False


class Fields(Section):
    """A field that both sides have, perhaps under different names."""

    source: Text
    target: Text

    def of(self, is_source: bool) -> str:
        return self.source if is_source else self.target


_OR_ONE_NAME = BeforeValidator(lambda value: {"source": value, "target": value} if isinstance(value, str) else value)
_SharedFields = Annotated[list[Annotated[Fields, _OR_ONE_NAME]], OneOrMany]


class Comparison(Fields):
    kind: Literal["text", "decimal", "time", "count", "sum", "auto"] = Field(default="text", alias="as")
    tolerance: Tolerance = EXACTLY
    mapping: Text | None = None


class MatchRule(Section):
    same: _SharedFields = []
    within: Duration | None = None
    sum: Literal["source", "target"] | None = None
    fee: Percentage | None = None
    reversal: bool = False


class Reconciliation(Scheduled):
    source: Side
    target: Side
    compare: list[Comparison] = []
    tolerance: Tolerance | None = None
    skip_zero: bool = False
    totals_by: _SharedFields = []
    many: Literal["source", "target", "both"] | None = None
    match: Annotated[list[MatchRule], OneOrMany] = []
    grace: Duration = 30 * MINUTE
    writer_crontab: Crontab | None = None

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target

    @property
    def shared(self) -> list[Fields]:
        """The fields that rows are totalled or matched by."""
        return [*self.totals_by, *(each for rule in self.match for each in rule.same)]

    @property
    def amount_rule(self) -> Comparison | None:
        """The comparison that stands for the amount: the one of the named amounts, or else a lone decimal one."""
        rules = [rule for rule in self.compare if rule.kind == "decimal" and not rule.mapping]
        for side, is_source in ((self.source, True), (self.target, False)):
            rules = [rule for rule in rules if not side.amount or side.amount.name == rule.of(is_source)]
        return rules[0] if len(rules) == 1 else None

    @property
    def amount_tolerance(self) -> Slack:
        return self.tolerance or (self.amount_rule.tolerance if self.amount_rule else EXACTLY)

    @property
    def amounts(self) -> tuple[Amount | None, Amount | None]:
        if rule := self.amount_rule:
            return Amount(plus=[rule.source]), Amount(plus=[rule.target])
        return self.source.amount, self.target.amount

    @property
    def amount_names(self) -> tuple[str | None, str | None]:
        ours, theirs = self.amounts
        return ours.name if ours else None, theirs.name if theirs else None


class Batches(Section):
    rows: Text
    size: Count = 100
    request: Request
    arrived: Text | None = None
    idempotent: bool = False


class DeliveryBreakers(Section):
    failures: Annotated[Count | None, _OR_OFF] = 3


class Delivery(Scheduled):
    reconciliation: Text
    connection: Text
    preset: Text | None = None
    request: Request
    only: Filter = {}
    max_rows: Count = 1000
    max_requests: Count = 2000
    idempotent: bool = False
    batches: Batches | None = None
    breakers: DeliveryBreakers = DeliveryBreakers()

    @property
    def may_repeat(self) -> bool:
        """Whether a whole row can go again. A target that updates a header may still add each batch to its lines."""
        return self.idempotent and (not self.batches or self.batches.idempotent)
