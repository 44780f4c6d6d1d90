"""The config's top level, and the sections that concern the whole site."""

from typing import Annotated, Any, Literal

from pydantic import Field

from qsync_tui.config.setting_types import Length, OneOrMany, Ratio, Text, Texts, Zone
from qsync_tui.config.settings import Connection, Delivery, Reconciliation, Section, Strategy
from qsync_tui.grammars.times import DAY, MINUTE


class Alerts(Section):
    duplicate_rate: Ratio = 0.01
    http_errors: Ratio = 0.2
    overdue: Length = 15 * MINUTE
    notify: Texts = Field(default=[], repr=False)


class Approval(Section):
    actions: Annotated[list[Literal["deliver", "sign-off", "accept", "pair"]], OneOrMany] = Field(alias="for")
    by: Texts = []


class Settings(Section):
    timezone: Zone
    language: Literal["en", "zh"] = "en"
    database: Text = "qsync.duckdb"
    memory: Annotated[str, Field(pattern=r"^\d+(\.\d+)? ?[MG]i?B$")] = "2GB"
    group: Text | None = None
    connections: dict[str, Connection] = {}
    strategies: dict[str, Strategy] = {}
    mappings: dict[str, Any] = {}
    reconciliations: dict[str, Reconciliation] = {}
    deliveries: dict[str, Delivery] = {}
    approval: Approval | None = None
    alerts: Alerts = Alerts()
    metrics_file: Text | None = None
    retention: Length = 90 * DAY

    @property
    def memory_bytes(self) -> int:
        return int(float(self.memory.rstrip("MGiB ")) * (1 << (30 if "G" in self.memory else 20)))
