import asyncio
import json
import threading

import pytest

from qsync_tui.api.engine_calls import Acknowledge, Backup, GetStatus, Pause, Resume
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from qsync_tui.monitor.notices import send_notices
from qsync_tui.monitor.upkeep import apply_retention
from tests.support.api import START, ListApi, Raw, refusal, rows_over
from tests.support.site import FIRST_DAY, codes
from tests.support.waiting import until


async def scheduled(site, api=None, crontab="*/10 * * * *", **settings):
    """A strategy that is up to date at eight in the morning."""
    site.clock.time += 8 * HOUR
    site.source(api := api or ListApi([]), crontab=crontab, **settings)
    await site.pull()
    assert await site.tick() == []
    return api


async def after(site, wait):
    site.clock.time += wait
    return await site.tick()


async def test_downtime_is_overdue_and_then_one_catch_up(site):
    await scheduled(site)
    await site.close()
    site.clock.time += 5 * HOUR
    assert await site.alerts() == [("overdue", "schedule")]
    assert (await site.tick(), await site.alerts(), await after(site, MINUTE)) == (["pull flows"], [], [])


async def test_a_job_never_overlaps_itself_and_a_rerun_does_not_wait_behind_it(site):
    api, release = await scheduled(site), threading.Event()
    api.hook = lambda ask: release.wait(10) and None if ask["from"] > START + DAY else None
    site.clock.time += 10 * MINUTE
    (job,) = await site.engine.start_due()
    site.clock.time += 10 * MINUTE
    assert await site.engine.start_due() == []
    assert ((await site.pull(ranges=FIRST_DAY))["status"], job.task.done()) == ("complete", False)
    release.set()
    await asyncio.wait([job.task])


async def test_a_dependent_waits_and_does_not_run_after_a_failure(site):
    site.pair(rows_over(2), crontab="*/10 * * * *", depends_on=["flows"])
    site.config["strategies"]["flows"]["crontab"] = "*/10 * * * *"
    await site.reconcile()
    await site.tick()
    assert await after(site, 10 * MINUTE) == ["pull flows", "reconciliation fund"]
    site.flows.hook = lambda ask: refusal(5, "down")
    assert await after(site, 40 * MINUTE) == ["pull flows"]
    assert await site.alerts() == [("failed", "api")]


async def test_a_healed_failure_releases_its_dependents(site):
    site.pair(rows_over(2), crontab="30 3 * * *", depends_on=["flows"])
    site.config["strategies"]["flows"]["crontab"] = "0 3 * * *"
    await site.reconcile()
    await site.tick()
    site.flows.hook = lambda ask: refusal(5, "down")
    await after(site, 3 * HOUR)
    site.flows.hook = lambda ask: None
    assert await after(site, 30 * MINUTE) == ["gaps flows", "reconciliation fund"]


async def test_a_run_that_a_restart_cut_short_is_made_up(site):
    api, release = await scheduled(site, crontab="0 9 * * *"), threading.Event()
    api.hook, api.asked = lambda ask: release.wait(10) and None, []
    site.clock.time += HOUR
    await site.engine.start_due()
    await asyncio.to_thread(until, lambda: api.asked)
    await site.close()
    release.set()
    assert await site.tick() == ["pull flows"]


async def test_quiet_hours_hold_runs_and_gap_retries_but_not_operators(site):
    site.connection["quiet_hours"] = "08:15-09:00"
    api = await scheduled(site)
    api.hook = lambda ask: refusal(5, "down")
    await after(site, 10 * MINUTE)
    api.hook, api.asked = lambda ask: None, []
    assert (await after(site, 45 * MINUTE), api.asked, await site.alerts()) == ([], [], [("failed", "api")])
    assert (await site.pull(gaps=True))["windows"] == 1
    assert await after(site, 5 * MINUTE) == ["pull flows"]


async def test_gaps_are_retried_with_backoff(site):
    await scheduled(site, ListApi([], hook=lambda ask: refusal(5, "no") if ask["from"] < START else None), "0 3 * * *")
    assert [minutes for minutes in range(10, 160, 10) if await after(site, 10 * MINUTE)] == [10, 30, 70, 150]


async def test_the_days_first_run_sweeps_for_late_rows(site):
    api = await scheduled(site, crontab="0 8,20 * * *")
    api.rows += rows_over(1, START + DAY)
    assert (await after(site, 12 * HOUR), await site.keys()) == (["pull flows"], [])
    assert (await after(site, 12 * HOUR), await site.keys()) == (["sweep flows"], ["K0000"])


@pytest.mark.parametrize(
    ("breakers", "hook"),
    [
        ({"failures": 2}, lambda ask: refusal(5, "down")),
        ({"empty_runs": 2}, lambda ask: None),
        (
            {"missing_fields": 1},
            lambda ask: {"code": 0, "data": {"items": [{"code": "A"}] * (ask["page"] == 1), "total": 1}},
        ),
    ],
)
async def test_a_breaker_alerts_and_pauses_across_a_restart_until_resumed(site, breakers, hook):
    api = await scheduled(site, breakers=breakers, required=["amount"])
    api.hook = hook
    for _ in range(2):
        await after(site, 10 * MINUTE)
    await site.close()
    assert (await after(site, HOUR), ("breaker", "flows") in await site.alerts()) == ([], True)
    assert (await site.pull())["windows"]
    await site.call(Resume(["flows"]))
    assert ("breaker", "flows") not in await site.alerts()
    assert "pull flows" in await after(site, 10 * MINUTE)


async def test_a_pause_is_recorded_and_is_not_overdue(site):
    await scheduled(site)
    await site.call(Pause(["flows"]))
    assert (await after(site, DAY), await site.alerts()) == ([], [])
    assert await site.sql("select actor, action, detail from audit") == [["operator", "pause", "flows"]]


async def test_scheduled_work_keeps_the_last_good_config_and_uses_the_env_file(site):
    api = await scheduled(site)
    site.connection["auth"] = {"type": "query", "name": "key", "value": "${KEY}"}
    await after(site, 10 * MINUTE)
    assert await site.alerts() == [("error", "flows")]

    engine = site.engine
    (site.folder / ".env").write_text("KEY=from-the-file\n")
    site.path.write_text("timezone: [")
    engine.reload()
    site.clock.time += 10 * MINUTE
    await asyncio.wait([job.task for job in await engine.start_due()])
    assert api.asked[-1]["key"] == "from-the-file"
    assert [alert.kind for alert in engine.review(engine.context())[1]] == ["config"]


async def test_duplicate_and_error_rates_alert_over_their_thresholds(site):
    rows = rows_over(90)
    api = ListApi([*rows, rows[0]])
    api.hook = lambda ask: Raw("busy", 503) if len(api.asked) % 3 == 0 else None
    site.source(api)
    site.connection["concurrency"] = 1
    await site.pull()
    assert await site.alerts() == [("duplicate_rate", "flows"), ("http_errors", "api")]
    site.config["alerts"] = {"duplicate_rate": "5%", "http_errors": 0.5}
    assert await site.alerts() == []


async def test_each_notifier_hears_once_of_the_opening_and_once_of_the_clearing(site, web):
    heard, down = {"a": [], "b": []}, {"b"}
    for name, titles in heard.items():
        web.routes[f"/{name}"] = lambda ask, n=name, t=titles: (
            Raw("", 500) if n in down else t.append(ask["title"]) or {}
        )
    site.config["alerts"] = {"notify": [f"{web.url.replace('http', 'json')}/{name}" for name in heard]}
    site.source(api := ListApi([], hook=lambda ask: refusal(5, "down")))

    async def notify():
        await site.alerts()
        return await asyncio.to_thread(send_notices, site.engine.context())

    for _ in range(2):
        await site.pull()
        assert not await notify()
    api.hook = lambda ask: None
    await site.pull()
    await notify()
    await site.close()
    down.clear()
    assert await notify() and await notify()
    assert heard["a"] == heard["b"] == ["qsync ALERT: failed, api", "qsync Cleared: failed, api"]


async def test_an_acknowledged_alert_stays_open(site):
    site.source(ListApi([], hook=lambda ask: refusal(5, "down")))
    await site.pull()
    await site.call(Acknowledge([(await site.call(GetStatus()))["alerts"][0]["id"]]))
    assert [alert["acknowledged_by"] for alert in (await site.call(GetStatus()))["alerts"]] == ["operator"]


async def test_metrics(site):
    site.source(ListApi(rows_over(3)), 'a"b')["request"]["path"] = "/flows"
    site.web.routes["/flows"] = site.web.routes['/a"b']
    site.config["metrics_file"] = "qsync.prom"
    await site.pull('a"b')
    await site.alerts()
    lines = (site.folder / "qsync.prom").read_text().splitlines()
    assert {
        'qsync_records{strategy="a\\"b"} 3',
        "# TYPE qsync_records gauge",
        'qsync_open_alerts{kind="all"} 0',
    } <= set(lines)


async def test_retention_keeps_current_rows_open_gaps_and_sign_offs(site):
    site.pair(rows := rows_over(12, kind="a"))
    site.config["strategies"]["flows"]["mapped"] = {"kind": "kinds"}
    site.config |= {"retention": "2d", "mappings": {"kinds": {}}}
    site.docs.hook = lambda ask: refusal(5, "down") if ask["from"] == START + DAY - 1 else None
    await site.reconcile()
    rows[0]["kind"] = "b"
    await site.pull(ranges=FIRST_DAY)
    await site.pull(ranges=FIRST_DAY)
    before = await site.status()
    site.clock.time += 400 * DAY  # a wrong clock ages nothing
    apply_retention(site.engine.context())
    assert await site.sql("select count(*) from history where not current") == [[1]]
    site.clock.time -= 400 * DAY
    site.source(ListApi([]), "daily", stamp=None)
    for _ in range(3):
        site.clock.time += DAY
        await site.pull("daily")
    apply_retention(site.engine.context())
    assert await site.sql("select count(*) from history where not current") == [[0]]
    assert await site.sql("select distinct strategy, error from pages where strategy <> 'daily'") == [
        ["docs", "error 5: down"]
    ]
    assert (await site.keys(), (await site.status())["unmapped"]) == (codes(rows), before["unmapped"])
    assert len((await site.status("docs"))["gaps"]) == len(await site.sql("from reconciliations")) == 1


async def test_a_backup_restores_and_carries_on(site):
    site.pair(rows_over(12))
    del site.docs.rows[0]
    await site.reconcile()
    before = json.dumps((await site.call(GetStatus()))["strategies"])
    await site.call(Backup())
    copy = site.files[0].read_bytes()
    await site.close()
    (site.folder / "qsync.duckdb").write_bytes(copy)
    assert json.dumps((await site.call(GetStatus()))["strategies"]) == before
    assert (await site.reconcile(reread=True))["new"] == 0
    assert await site.sql("select count(*) = count(distinct id) from runs") == [[True]]
