from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from qsync_tui.api.pull_calls import AcceptGaps, PlanPull
from qsync_tui.config.precision import precision_of
from qsync_tui.config.settings import Strategy
from qsync_tui.grammars.cron import next_slot
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND, iso, row_time
from tests.support.api import START, ListApi, refusal, rows_over
from tests.support.clock import at
from tests.support.site import FIRST_DAY, codes

BERLIN = ZoneInfo("Europe/Berlin")


def cursor_of(status):
    return status["cursor"] and at(status["cursor"])


@pytest.mark.parametrize("stamp", ["ms", "seconds", "datetime", "iso", "date", "strftime('%Y-%m-%d %H:%M')"])
@pytest.mark.parametrize("includes", [(True, True), (False, False)])
async def test_no_format_loses_a_row_on_an_edge(site, stamp, includes):
    edges = [{"code": f"E{n}", "at": START + offset} for n, offset in enumerate((0, DAY - 1, DAY, 2 * DAY - 1))]
    site.source(api := ListApi(rows_over(25, span=2 * DAY) + edges, includes=includes), stamp=stamp)
    assert (await site.pull())["status"] == "complete"
    assert await site.keys() == codes(api.rows)


async def test_a_row_with_the_same_stamp_as_the_last_is_found_once_and_counted_late(site):
    site.source(api := ListApi([{"code": "A", "at": site.clock.time - 2 * MINUTE}]))
    await site.pull()
    api.rows.append({"code": "B", "at": site.clock.time - 2 * MINUTE})
    site.clock.time += 7 * MINUTE
    result = await site.pull()
    assert (result["new"], result["late"], await site.keys()) == (1, 1, ["A", "B"])
    assert (await site.status())["duplicate_rate"] == 0


async def test_a_day_is_not_complete_until_it_has_ended_at_the_source(site):
    site.connection["timezone"] = "America/New_York"
    api = ListApi([{"code": "A", "at": at("2026-05-11T19:00-04:00")}], zone=ZoneInfo("America/New_York"))
    site.source(api, stamp="date")
    site.clock.time = at("2026-05-11T20:00-04:00")
    assert (await site.pull())["status"] == "complete"
    status = await site.status()
    assert (await site.keys(), status["cursor"], status["gaps"]) == (["A"], None, [])

    api.rows.append({"code": "B", "at": at("2026-05-11T22:00-04:00")})
    site.clock.time = at("2026-05-12T00:05-04:00")
    await site.pull()
    assert (await site.keys(), cursor_of(await site.status())) == (["A", "B"], at("2026-05-12T00:00-04:00"))


async def test_the_rest_of_a_second_belongs_to_the_next_window(site):
    site.source(api := ListApi([]), stamp="seconds")["window"]["overlap"] = "0"
    second = site.clock.time = site.clock.time + HOUR
    site.clock.time += 600
    await site.pull()
    assert cursor_of(await site.status()) == second
    api.rows.append({"code": "A", "at": second + 800})
    site.clock.time += MINUTE
    await site.pull()
    assert await site.keys() == ["A"]


@pytest.mark.parametrize("day", ["2026-03-29", "2026-10-25"])
@pytest.mark.parametrize("fold", [0, 1])
async def test_hourly_windows_over_a_change_of_the_clocks(site, day, fold):
    start = int(datetime.fromisoformat(day).replace(tzinfo=BERLIN).timestamp() * 1000)
    api = ListApi(rows_over(60, start, 6 * HOUR))
    api.instant = lambda text: int(datetime.fromisoformat(text).replace(tzinfo=BERLIN, fold=fold).timestamp() * 1000)
    site.connection["timezone"] = "Europe/Berlin"
    site.source(api, stamp="datetime", window={"start": day, "step": "1h"})
    site.clock.time = start + 6 * HOUR
    assert (await site.pull())["status"] == "complete"
    assert await site.keys() == codes(api.rows)


async def test_a_row_dated_next_year_does_not_move_the_cursor(site):
    site.source(ListApi([*rows_over(3), {"code": "future", "at": START + DAY}]), time="due")
    site.web.routes["/flows"].rows[-1]["due"] = START + 400 * DAY
    await site.pull()
    assert cursor_of(await site.status()) == site.clock.time


async def test_a_filter_read_in_another_zone_is_a_gap(site):
    site.source(ListApi(rows_over(60, span=2 * DAY), zone=ZoneInfo("UTC")), stamp="datetime")
    assert "8 h outside the window" in (await site.pull(ranges=FIRST_DAY))["gaps"][0]["reason"]


async def test_a_filter_that_reads_only_the_date_is_not_taken_for_a_wrong_zone(site):
    api = ListApi(rows_over(4, START + 9 * HOUR + 10 * MINUTE, 30 * MINUTE))
    by_day = {"from": "00:00:00", "to": "23:59:59"}
    site.source(lambda ask: api(ask | {edge: ask[edge][:11] + time for edge, time in by_day.items()}), stamp="datetime")
    assert (await site.pull(ranges=[(START + 10 * HOUR, START + 11 * HOUR)]))["status"] == "complete"


async def test_widened_requests_keep_inside_max_span_and_max_age(site):
    site.clock.time = now = START + 40 * DAY
    api = ListApi(rows_over(30, now - 19 * DAY, 18 * DAY))

    def limits(ask):
        start, end = api.instant(ask["from"]), api.instant(ask["to"])
        return refusal(9, "too wide or too old") if end - start > 7 * DAY or start < now - 20 * DAY else None

    api.hook = limits
    site.source(api, stamp="datetime")["window"] |= {"step": "7d", "max_span": "7d", "max_age": "20d"}
    await site.pull()
    assert await site.keys() == codes(api.rows)
    assert [gap["status"] for gap in (await site.status())["gaps"]] == ["expired"]
    assert await site.alerts() == [("expired", "flows")]
    assert (await site.pull(gaps=True))["windows"] == 0

    await site.call(AcceptGaps("flows", reason="before go-live"))
    assert (cursor_of(await site.status()), await site.alerts()) == (now, [])


async def test_settle_keeps_back_from_now(site):
    site.source(api := ListApi([]))["window"]["settle"] = "5m"
    await site.pull()
    api.asked.clear()
    api.rows += rows_over(2, site.clock.time - 4 * MINUTE, MINUTE)
    await site.pull()
    assert (cursor_of(await site.status()), await site.keys()) == (site.clock.time - 5 * MINUTE, [])


async def test_periods_are_integers_for_each_entity_with_pauses(site):
    asked = []

    def ledger(ask):
        asked.append((ask["period"], ask["entity"]))
        rows = [{"code": f"{ask['period']}{ask['entity']}", "at": ask["period"]}] if ask["page"] == 1 else []
        return {"code": 0, "data": {"items": rows, "total": 1}}

    request = {"path": "/flows", "json": {"period": "{{PERIOD}}", "entity": "{{entity}}", "page": "{{PAGE}}"}}
    window = {"start": "2026-03", "period": "month", "pause": "7s"}
    site.source(ledger, request=request, window=window, for_each={"entity": ["甲", "乙"]})
    await site.pull()
    far_off = {(202512, "甲"), (202606, "甲")}  # to see that the period is heeded
    assert set(asked) == {(period, entity) for period in (202603, 202604, 202605) for entity in "甲乙"} | far_off
    assert site.clock.slept == [7 * SECOND]
    assert (len(await site.keys()), cursor_of(await site.status())) == (6, at("2026-05-01 00:00"))


async def test_a_first_full_run_sends_no_times(site):
    site.source(api := ListApi(rows_over(5, START - 900 * DAY)), window={"initial": "full"})
    await site.pull()
    assert "from" not in api.asked[0] and len(await site.keys()) == 5
    site.clock.time += HOUR
    api.asked.clear()
    await site.pull()
    assert api.asked[0]["from"] >= site.clock.time - HOUR - 11 * MINUTE


async def test_a_backfill_further_on_leaves_the_cursor_alone_and_a_dry_run_sends_nothing(site):
    site.source(api := ListApi([]))
    planned = await site.call(PlanPull(ranges=[("2026-05-12", "-1h")]))
    assert ([window["label"] for window in planned["strategies"][0]["windows"]], api.asked) == (
        ["2026-05-12 00:00–23:00"],
        [],
    )
    await site.pull(ranges=[("2026-05-12", None)])
    status = await site.status()
    assert (status["cursor"], [gap["status"] for gap in status["gaps"]]) == (None, ["unread"])


async def test_asking_for_something_else_voids_the_coverage(site):
    strategy = site.source(ListApi(rows_over(3)))
    await site.pull()
    strategy["paging"]["size"] = 20
    assert (await site.status())["cursor"]
    strategy["request"]["json"]["store"] = "S2"
    status = await site.status()
    assert (status["cursor"], status["records"]) == (None, 3)


@pytest.mark.parametrize(
    "value",
    [
        START,
        START // 1000,
        str(START),
        "2026-05-11",
        "2026/5/11 0:00",
        "2026-05-10T16:00:00Z",
        "2026-05-11T00:00+08:00",
    ],
)
def test_row_times_in_their_usual_forms(value):
    assert row_time(value, ZoneInfo("Asia/Shanghai")) == START


def test_a_cron_slot_comes_once_when_the_clocks_change():
    def slots(after):
        first = next_slot("23 2 * * *", at(after), BERLIN)
        return [iso(slot, BERLIN)[5:] for slot in (first, next_slot("23 2 * * *", first, BERLIN))]

    assert slots("2026-10-25T00:00+02:00") == ["10-25T02:23:00+02:00", "10-26T02:23:00+01:00"]
    assert slots("2026-03-29T00:00+01:00") == ["03-29T03:23:00+02:00", "03-30T02:23:00+02:00"]


@pytest.mark.parametrize(
    ("patterns", "tick"),
    [
        (["%Y", "%m", "%d", "%H", "%M", "%S"], 1000),
        (["%Y", "%m", "%d", "%H"], HOUR),
        (["%Y%m", "%d", "%M"], DAY),
        (["%Y-%m-%d", "%Y-%m-%d %H:%M:%S"], DAY),  # the server may go by either
        (["%Y", "%m"], None),
        (["%H:%M"], None),
    ],
)
def test_a_time_in_parts_is_as_fine_as_its_unbroken_run_of_parts(patterns, tick):
    parts = [f"{{{{LAST_SYNC_TIME|strftime('{pattern}')}}}}" for pattern in patterns]
    precision = precision_of(Strategy.model_validate({"request": {"json": {"since": parts}}}))
    assert (precision and precision.tick) == tick


async def test_a_server_that_drops_the_offset_of_a_time_gives_a_gap_that_names_the_zone(site):
    api = ListApi(rows_over(48, span=2 * DAY), zone=ZoneInfo("UTC"))
    site.source(lambda ask: api(ask | {edge: ask[edge][:19] for edge in ("from", "to")}), stamp="iso")
    assert "timezone" in (await site.pull())["gaps"][0]["reason"]
    site.connection["timezone"] = "UTC"
    assert ((await site.pull())["status"], len(await site.keys())) == ("complete", 48)
