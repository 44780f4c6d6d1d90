"""Every setting, with its default. Durations are in milliseconds."""

from decimal import Decimal
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from qsync_tui.config.values import (
    Count,
    Crontab,
    Duration,
    Filter,
    Json,
    Length,
    Lookback,
    OneOrMany,
    QuietHours,
    Rate,
    Rates,
    Ratio,
    Text,
    Texts,
    TimeText,
    Tolerance,
    Zone,
)
from qsync_tui.times import DAY, MINUTE, SECOND

_OR_OFF = BeforeValidator(lambda value: None if value in ("off", "false") else value)
_OR_ON = BeforeValidator(lambda value: 1 if value in ("on", "true") else value)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Errors(Section):
    code: Text
    message: Text | None = None
    ok: Texts = ["0"]
    retry: Texts = []
    reauth: Texts = []


class Connection(Section):
    url: Text
    vendor: Text | None = None
    auth: dict[str, Text] = Field(default={}, repr=False)
    options: dict[str, Text] = {}
    headers: dict[str, Text] = Field(default={}, repr=False)
    timezone: Zone | None = None
    rate_limit: Rates = [Rate(5, SECOND)]
    concurrency: Count = 4
    retries: Annotated[int, Field(ge=0)] = 5
    timeout: Length = 60 * SECOND
    max_reply_mb: Count = 64
    errors: Errors | None = None
    ca: Text | None = None
    proxy: Text | None = Field(default=None, repr=False)
    quiet_hours: QuietHours = []

    @property
    def dialect(self) -> str:
        return self.vendor or self.auth.get("type", "none")


class Request(Section):
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH"] | None, BeforeValidator(lambda value: value and str(value).upper())
    ] = None
    path: Text = ""
    query: dict[str, Json] = {}
    body: Json = Field(default=None, alias="json")
    form: dict[str, Json] | None = None
    headers: dict[str, Json] = {}


class Response(Section):
    rows: Text = "."
    columns: Text | None = None
    total: Text | None = None
    pages: Text | None = None
    has_more: Text | None = None
    next: Text | None = None
    absent_is_empty: bool = False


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
    request: Request
    response: Response | None = None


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


class Strategy(Scheduled):
    connection: Text | None = None
    preset: Text | None = None
    file: Text | None = None
    sheet: Text | None = None
    request: Request | None = None
    response: Response = Response()
    paging: Paging = Paging()
    key: Texts = []
    time: Text | None = None
    time_format: Text | None = None
    window: Window | None = None
    fields: dict[str, Text] = {}
    required: Texts = []
    mapped: dict[str, Text] = {}
    deleted_when: Filter = {}
    deletions: SecondRequest | None = None
    lookup: SecondRequest | None = None
    for_each: Annotated[list[dict[str, Annotated[list[Json], OneOrMany, Field(min_length=1)]]], OneOrMany] = []
    verify: Literal["confirm", "counts"] = "confirm"
    sweep: Annotated[Sweep | None, _OR_OFF] = Sweep()
    breakers: Breakers = Breakers()

    def path_of(self, field: str) -> str:
        """Where a field lies in the row as sent, if it is called by a staged name."""
        return self.fields.get(field, field)

    @property
    def parts(self) -> list[dict[str, Any]]:
        """The variables of each read that one window takes."""
        return [
            dict(zip(group, values, strict=True)) for group in self.for_each for values in product(*group.values())
        ] or [{}]


class Side(Section):
    strategy: Text
    key: Annotated[Texts, Field(min_length=1)]
    where: Filter = {}


class Comparison(Section):
    source: Text
    target: Text
    kind: Literal["text", "decimal", "time", "count", "sum", "auto"] = Field(default="text", alias="as")
    tolerance: Tolerance = Decimal(0)
    mapping: Text | None = None


class Reconciliation(Scheduled):
    source: Side
    target: Side
    compare: list[Comparison] = []
    grace: Duration = 30 * MINUTE
    writer_crontab: Crontab | None = None


class Batches(Section):
    rows: Text
    size: Count = 100
    request: Request
    arrived: Text | None = None


class DeliveryBreakers(Section):
    failures: Annotated[Count | None, _OR_OFF] = 3


class Delivery(Scheduled):
    reconciliation: Text
    connection: Text
    request: Request
    only: Filter = {}
    max_rows: Count = 1000
    idempotent: bool = False
    batches: Batches | None = None
    breakers: DeliveryBreakers = DeliveryBreakers()


class Alerts(Section):
    duplicate_rate: Ratio = 0.01
    http_errors: Ratio = 0.2
    overdue: Length = 15 * MINUTE
    notify: Texts = Field(default=[], repr=False)


class Settings(Section):
    timezone: Zone
    database: Text = "qsync.duckdb"
    memory: Annotated[str, Field(pattern=r"^\d+(\.\d+)? ?[MG]i?B$")] = "2GB"
    group: Text | None = None
    connections: dict[str, Connection] = {}
    strategies: dict[str, Strategy] = {}
    mappings: dict[str, Any] = {}
    reconciliations: dict[str, Reconciliation] = {}
    deliveries: dict[str, Delivery] = {}
    alerts: Alerts = Alerts()
    metrics_file: Text | None = None
    retention: Length = 90 * DAY
