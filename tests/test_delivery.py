import asyncio

import pytest

from qsync_tui.errors import UsageError
from qsync_tui.times import HOUR, MINUTE
from tests.support.api import HANG_UP, START, Raw, refusal, rows_over
from tests.support.site import findings


class Target:
    """Makes a new document for every request. `replies` maps a key to what it is answered with, once."""

    def __init__(self, site, rows, **settings):
        self.site, self.saved, self.replies, self.lists = site, [], {}, True
        site.pair(rows, [])
        site.web.routes |= {"/save": self.save, "/lines": self.add_lines}
        request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
        self.settings = {"reconciliation": "fund", "connection": "api", "request": request} | settings
        site.config["deliveries"] = {"save": self.settings}

    def save(self, ask):
        reply, saves = self.replies.pop(ask["ref"], ({"code": 0, "id": f"D{len(self.saved)}"}, True))
        if saves:
            self.saved.append(ask)
        if saves and self.lists:
            self.site.docs.rows.append(
                {"id": f"D{len(self.saved) - 1}", "at": self.site.clock.now() - 1, "lines": [], **ask}
            )
        return reply

    def add_lines(self, ask):
        reply, saves = self.replies.pop(ask["lines"][0], ({"code": 0}, True))
        next(each for each in self.site.docs.rows if each["id"] == ask["id"])["lines"] += ask["lines"] * saves
        return reply

    @property
    def keys(self):
        return [ask["ref"] for ask in self.saved]

    async def deliver(self, after=0, send=True, **options):
        self.site.clock.time += after
        await self.site.pull()
        return await self.site.call("deliver", name="save", send=send, **options)


def reasons(report):
    return {row["key"]: row["reason"] for row in report["held"]}


async def test_a_preview_shows_the_exact_payload_that_is_then_sent(site):
    target = Target(site, [{"code": " a\t01 ", "at": START, "amount": 0.1}])
    preview = await target.deliver(send=False)
    assert (preview["planned"][0]["requests"], target.saved) == (['POST /save {"ref":" a\\t01 ","amount":0.1}'], [])
    assert (await target.deliver())["status"] == "complete"
    assert [f"POST /save {ask.body}" for ask in target.saved] == preview["planned"][0]["requests"]
    assert (await site.reconcile())["verdict"] == "pass"
    story = (await site.call("explain", text=" a\t01 "))["stories"][0]
    assert [event["event"] for event in story["deliveries"]] == ["intent", "acknowledged"]


async def test_two_operators_at_once_send_each_row_once(site):
    target = Target(site, rows_over(5))
    target.lists = False
    await asyncio.gather(target.deliver(), target.deliver())
    assert target.keys == [f"K000{n}" for n in range(5)]


async def test_a_back_dated_document_is_found_before_sending(site):
    target = Target(site, rows_over(2))
    await site.reconcile()
    site.docs.rows.append({"id": 1, "ref": "K0001", "at": START, "amount": "2.50"})
    await target.deliver()
    assert target.keys == ["K0000"]


@pytest.mark.parametrize("reply", [HANG_UP, Raw("oops", 502), Raw("<html>"), Raw("", 302, {"Location": "/save"})])
@pytest.mark.parametrize("saves", [True, False])
async def test_an_unknown_outcome_is_settled_by_reading_after_grace(site, reply, saves):
    target = Target(site, rows_over(1))
    target.replies["K0000"] = (reply, saves)
    assert (await target.deliver())["failed"][0]["outcome"] == "unknown"
    await target.deliver(after=29 * MINUTE)
    assert len(target.keys) == saves
    await target.deliver(after=MINUTE)
    assert target.keys == ["K0000"]


async def test_an_acknowledged_row_that_never_shows_is_an_alert_not_a_resend(site):
    target = Target(site, rows_over(1))
    target.lists = False
    await target.deliver()
    assert "not in the target" in reasons(await target.deliver(after=HOUR))["K0000"]
    assert (("delivery", "save") in await site.alerts(), len(target.keys)) == (True, 1)
    with pytest.raises(UsageError, match="needs --key"):
        await target.deliver(resend=True)
    target.lists = True
    await target.deliver(keys=["K0000"], resend=True)
    assert (len(target.keys), await site.alerts()) == (2, [])


@pytest.mark.parametrize("reply", [refusal(7, "期间已关闭"), Raw("期间已关闭", 422)])
async def test_a_refusal_is_a_cause_and_is_retried_when_asked_or_changed(site, reply):
    target = Target(site, rows := rows_over(2), crontab="*/10 * * * *")
    await site.reconcile()
    await site.call("resume", names=["save"])
    target.replies = dict.fromkeys(("K0000", "K0001"), (reply, False))
    for _ in range(2):
        site.clock.time += 10 * MINUTE
        assert await site.tick() == ["delivery save"]
    report = await site.reconcile()
    assert ({cause for *_, cause in findings(report)}, target.keys) == ({"delivery_failed"}, [])
    assert "期间已关闭" in report["findings"][0]["detail"]

    rows[1]["amount"] = "8"
    await site.pull(ranges=[(START, None)])
    site.clock.time += 10 * MINUTE
    await site.tick()
    assert target.keys == ["K0001"]
    await target.deliver()
    assert target.keys == ["K0001", "K0000"]


async def test_what_is_never_sent(site):
    codes = ["ok", "accepted", "respelled", "twice", "twice", "ab", "AB", "gray", "unmapped", "voided"]
    rows = [{"code": code, "at": START + HOUR, "amount": 1, "store": "S1", "kind": "in"} for code in codes]
    rows[7]["store"], rows[8]["kind"] = "S9", "new"
    target = Target(site, [*rows, rows[0] | {"code": "young", "at": site.clock.time - MINUTE}], only={"store": ["S1"]})
    target.settings["request"]["json"]["type"] = "{{kind|mapped('kinds')}}"
    site.config["mappings"] = {"kinds": {"in": "IN"}}
    site.config["strategies"]["docs"]["deleted_when"] = {"ref": "voided"}
    site.docs.rows += [
        {"id": ref, "ref": ref, "at": START + HOUR, "amount": 1} for ref in ("RESPELLED", "Ab", "voided")
    ]
    await site.reconcile()
    await site.call("accept", name="fund", choice={"keys": ["accepted"]}, reason="booked elsewhere")
    report = await target.deliver()
    assert (target.keys, sorted(reasons(report))) == (["ok"], ["AB", "ab", "twice", "unmapped", "voided"])
    assert ("unmapped", "flows.kind") in await site.alerts()


async def test_nothing_is_sent_that_a_gap_could_hide_even_an_accepted_one(site):
    target = Target(site, rows_over(2))
    site.docs.hook = lambda ask: refusal(5, "down") if ask["from"] > START + HOUR else None
    await site.reconcile()
    await site.call("accept_gaps", name="docs", ranges=[], reason="never mind")
    assert (set(reasons(await target.deliver()).values()), target.keys) == ({"a gap in the target could hide it"}, [])


async def test_mapping_a_value_does_not_free_an_accepted_row(site):
    target = Target(site, rows_over(2, kind="new"))
    site.config["strategies"]["flows"]["mapped"] = {"kind": "kinds"}
    site.config["mappings"] = {"kinds": {}}
    await site.reconcile()
    await site.call("accept", name="fund", choice={"keys": ["K0000"]}, reason="booked by hand")
    await site.call("map_value", table="kinds", value="new", code="N")
    await target.deliver()
    assert target.keys == ["K0001"]


async def test_a_server_error_listed_for_retry_is_not_retried_for_a_write(site):
    target = Target(site, rows_over(1))
    site.connection["errors"]["retry"] = [429, 500]
    target.replies["K0000"] = (refusal(500, "系统异常"), True)
    assert ((await target.deliver())["failed"][0]["outcome"], target.keys) == ("unknown", ["K0000"])


async def test_a_preview_hides_secrets_but_not_data_that_resembles_one(site):
    target = Target(site, rows_over(1))
    target.settings["request"]["json"]["shop"], site.variables["SHOP"] = "${SHOP}", "K0000"
    (request,) = (await target.deliver(send=False))["planned"][0]["requests"]
    assert request == 'POST /save {"ref":"K0000","amount":"1.50","shop":"***"}'


async def test_max_rows_keys_and_a_changed_preview(site):
    target = Target(site, rows_over(5), max_rows=2)
    assert ((await target.deliver())["left"], target.keys) == (3, ["K0000", "K0001"])
    await target.deliver(keys=["K0004", "K0000"])
    assert target.keys[2:] == ["K0004"]
    assert (
        "changed since the preview"
        in reasons(await target.deliver(keys=["K0002"], previewed={"K0002": "other"}))["K0002"]
    )


async def test_an_idempotent_target_gets_plain_retries_and_changed_rows(site):
    target = Target(site, rows := rows_over(1), idempotent=True)
    target.replies["K0000"] = (HANG_UP, False)
    assert (await target.deliver())["sent"] == ["K0000"]
    rows[0]["amount"] = "9"
    await site.pull(ranges=[(START, None)])
    target.lists = False
    for _ in range(2):
        await target.deliver()
    assert [ask["amount"] for ask in target.saved] == ["1.50", "9"]


@pytest.mark.parametrize(
    "fault",
    [
        {3: (refusal(7, "no"), False)},
        {3: (HANG_UP, True)},
        {3: (HANG_UP, False)},
        {5: (HANG_UP, True)},
        {"K0000": (HANG_UP, True)},
    ],
    ids=["refused", "reply lost", "request lost", "last reply lost", "header's reply lost"],
)
async def test_batches_resume_midway(site, fault):
    request = {"path": "/lines", "json": {"id": "{{HEADER.id|default(TARGET.id)}}", "lines": "{{BATCH}}"}}
    batches = {"rows": "details", "size": 2, "arrived": "lines", "request": request}
    target = Target(site, rows_over(1, details=[1, 2, 3, 4, 5]), batches=batches)
    target.replies = dict(fault)
    assert (await target.deliver())["status"] == "held"
    assert (await site.reconcile())["verdict"] == "inconclusive"
    await target.deliver(after=HOUR)
    assert [each["lines"] for each in site.docs.rows] == [[1, 2, 3, 4, 5]]
    assert (await site.reconcile())["verdict"] == "pass"


async def test_a_schedule_sends_pending_rows_but_only_once_switched_on(site):
    target = Target(
        site, [*rows_over(1), {"code": "young", "at": site.clock.time - 1, "amount": 1}], crontab="* * * * *"
    )
    with pytest.raises(UsageError, match="conclusive reconciliation first"):
        await site.call("resume", names=["save"])
    await site.reconcile()
    await site.call("resume", names=[])
    site.clock.time += MINUTE
    assert await site.tick() == []
    await site.call("resume", names=["save"])
    await site.tick()
    assert target.keys == ["K0000", "young"]


async def test_a_target_that_keeps_failing_alerts_and_trips_the_breaker(site, web):
    Target(site, rows_over(30), crontab="* * * * *")
    web.routes["/save"] = lambda ask: Raw("oops", 500)
    await site.reconcile()
    await site.call("resume", names=["save"])
    for _ in range(4):
        site.clock.time += MINUTE
        await site.tick()
    assert {("breaker", "save"), ("http_errors", "api writes")} <= set(await site.alerts())
    assert await site.sql("select count(*) from deliveries where event = 'intent'") == [[15]]


async def test_a_wrong_zone_on_the_target_causes_no_second_write(site):
    target = Target(site, rows_over(1))
    site.config["connections"]["wrong"] = site.connection | {"timezone": "UTC"}
    site.source(site.docs, "docs", "datetime", key="id", connection="wrong")
    target.replies["K0000"] = (Raw("bad gateway", 502), True)
    await target.deliver()
    assert "timezone" in (await target.deliver(after=HOUR))["held"][0]["reason"]
    assert target.keys == ["K0000"]


async def test_an_unread_source_or_a_mistyped_key_is_not_a_run_with_nothing_to_send(site):
    target = Target(site, rows_over(2))
    with pytest.raises(UsageError, match="never been pulled"):
        await site.call("deliver", name="save")
    with pytest.raises(UsageError, match="no key K1"):
        await target.deliver(keys=["K0000", "K1"])
    assert target.keys == []
