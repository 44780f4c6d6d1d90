import asyncio
import json

import pytest

from qsync_tui.api.engine_calls import Backup, Pause, Resume
from qsync_tui.api.pull_calls import AcceptGaps, Pull
from qsync_tui.api.reconciliation_calls import Accept, AcceptDoubt, Choice, Map
from qsync_tui.api.story_calls import Explain
from qsync_tui.basics.errors import QsyncError, UsageError
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import HANG_UP, START, Raw, Server, documents_of, refusal, rows_over
from tests.support.books import Target, delete_database, reasons, rename_everything
from tests.support.site import findings


async def test_a_preview_shows_the_exact_payload_that_is_then_sent(site):
    target = Target(site, [{"code": " a\t01 ", "at": START, "amount": 0.1}])
    preview = await target.deliver(send=False)
    assert (preview["planned"][0]["requests"], target.saved) == (['POST /save {"ref":" a\\t01 ","amount":0.1}'], [])
    assert (preview["money"], "lookup" in preview["notes"][0]) == ([{"currency": None, "amount": "0.10"}], True)
    assert (await target.deliver())["status"] == "complete"
    assert [f"POST /save {ask.body}" for ask in target.saved] == preview["planned"][0]["requests"]
    assert (await site.reconcile())["verdict"] == "pass"
    story = (await site.call(Explain(" a\t01 ")))["stories"][0]
    assert [event["event"] for event in story["deliveries"]] == ["intent", "acknowledged", "confirmed"]


async def test_a_plan_sends_what_was_previewed_or_nothing(site):
    target = Target(site, rows := rows_over(3))
    await site.reconcile()
    plan = (await target.deliver(send=False, choice=Choice("amount<3")))["plan"]
    rows[0]["amount"] = "7"
    assert ((await target.deliver(plan=plan))["status"], target.keys) == ("held", [])
    plan = (await target.deliver(send=False, choice=Choice("amount>3")))["plan"]
    assert (await target.deliver(plan=plan))["sent"] == target.keys == ["K0000", "K0002"]
    assert ((await target.deliver(plan=plan))["status"], len(target.keys)) == ("held", 2)
    with pytest.raises(UsageError, match="no plan"):
        await target.deliver(plan="")


async def test_two_operators_at_once_send_each_row_once(site):
    target = Target(site, rows_over(5))
    target.lists = False
    await asyncio.gather(target.deliver(), target.deliver())
    assert target.keys == [f"K000{n}" for n in range(5)]


@pytest.mark.parametrize("wrong", ["key", "account"])
async def test_until_a_key_matches_only_named_rows_go(site, wrong):
    target = Target(site, rows_over(2))
    if wrong == "key":
        target.pair["target"]["key"] = "id"
    else:
        site.docs.rows.clear()
    assert "no source key is in the target" in reasons(await target.deliver())["K0000"]
    await target.deliver(keys=["K0001"])
    assert target.keys == ["K0001"]


@pytest.mark.parametrize("way", ["reading", "lookup"])
@pytest.mark.parametrize("dated", [0, 200 * DAY], ids=["back", "ahead"])
@pytest.mark.costly
async def test_a_document_entered_since_the_pull_is_found_whatever_its_date(site, way, dated):
    site.clock.time += 20 * DAY
    target = Target(site, rows_over(2, START + 10 * DAY))
    target.proves_by(way)
    await site.reconcile()
    target.enter(ref="K0001", at=START + dated, amount="2.50")
    await target.deliver()
    assert (target.keys, findings(await site.reconcile())) == (["K0000"], [])


@pytest.mark.parametrize("answer", [[], "everything"])
async def test_a_lookup_is_believed_only_once_it_has_found_a_known_key(site, answer):
    site.clock.time += 20 * DAY
    target = Target(site, rows_over(1, START + 10 * DAY))
    target.proves_by("lookup")
    await site.reconcile()
    target.enter(ref="OTHER", at=START, amount="5")
    target.enter(ref="K0000", at=START, amount="1.50")
    site.web.routes["/one"] = lambda ask: {"code": 0, "data": {"items": answer and site.docs.rows[:2]}}
    await target.deliver()
    assert target.keys == []


@pytest.mark.parametrize("way", ["lookup", "stamp"])
async def test_ten_rows_to_a_large_target_take_under_a_hundred_requests(site, way):
    site.clock.time += 28 * DAY
    rows = rows_over(3000, span=30 * DAY - HOUR)
    target = Target(site, rows, crontab="* * * * *")
    site.docs.rows += documents_of([row for n, row in enumerate(rows) if n % 300])
    target.proves_by(way)
    for strategy in site.config["strategies"].values():
        strategy["paging"]["size"] = 100
    await site.reconcile()
    await site.ask(Resume(["save"]))
    site.clock.time += MINUTE
    before = len(site.web.asked)
    await site.tick()
    assert (len(target.keys), len(site.web.asked) - before < 100) == (10, True)


async def test_time_past_max_age_needs_the_operators_word_once(site):
    target = Target(site, rows_over(1, START + DAY))
    target.strategy["window"]["max_age"] = "3d"
    await site.reconcile()
    assert "--doubt max_age" in reasons(await target.deliver(after=30 * HOUR))["K0000"]
    await site.ask(AcceptDoubt("save", "max_age", "nobody back-dates that far"))
    assert (await target.deliver())["sent"] == ["K0000"]


async def test_a_target_that_refuses_the_future_needs_the_operators_word(site):
    target = Target(site, rows_over(1))
    site.docs.hook = lambda ask: refusal(9, "too late") if ask["to"] > site.clock.time + MINUTE else None
    assert "--doubt future_unread" in reasons(await target.deliver())["K0000"]
    await site.ask(AcceptDoubt("docs", "future_unread", "it takes no such dates either"))
    assert (await target.deliver())["sent"] == ["K0000"]


async def test_a_row_goes_as_the_source_has_it_now_or_not_at_all(site):
    target = Target(site, rows_over(4))
    await site.reconcile()
    rows = site.flows.rows
    rows[1]["amount"] = "20.00"
    rows[2] |= {"amount": "30.00", "at": START + DAY + HOUR}
    del rows[0]
    await target.deliver(pull=False)
    assert {ask["ref"]: ask["amount"] for ask in target.saved} == {"K0001": "20.00", "K0002": "30.00", "K0003": "4.50"}


async def test_nothing_is_sent_while_the_source_is_down(site):
    target = Target(site, rows_over(1))
    await site.reconcile()
    site.flows.hook = lambda ask: refusal(5, "down")
    assert ("down" in reasons(await target.deliver(pull=False))["K0000"], target.keys) == (True, [])


@pytest.mark.parametrize(
    ("document", "is_held"),
    [
        ({"ref": "SO-7,SO-1", "amount": "1"}, True),
        ({"ref": "补单 so-1 三月", "amount": "1"}, True),
        ({"ref": "SO-10", "amount": "1"}, False),
        ({"ref": "", "amount": "50"}, True),
        ({"ref": "备用金", "amount": "50.00"}, True),
        ({"ref": "OLD", "amount": "50"}, True),
        ({"ref": "", "amount": "51"}, False),
        ({"ref": "", "amount": "50", "at": START + 4 * DAY}, False),
        ({"id": "old", "ref": "OLD", "amount": "1049"}, True),
    ],
)
@pytest.mark.costly
async def test_a_row_is_held_where_the_target_has_something_like_it(site, document, is_held):
    site.clock.time += 5 * DAY
    target = Target(site, [{"code": "SO-1", "at": START + HOUR, "amount": "50.00"}])
    site.docs.rows[:] = [row for row in site.docs.rows if row["id"] != document.get("id")]
    target.enter(**{"at": START + 2 * DAY} | document)
    assert (list(reasons(await target.deliver())), target.keys) == ((["SO-1"], []) if is_held else ([], ["SO-1"]))
    await target.deliver(keys=["SO-1"], resend=True)
    assert target.keys == ["SO-1"]


PROVING_NOTHING = [
    HANG_UP,
    Raw("oops", 502),
    Raw("<html>"),
    Raw(""),
    Raw("", 302, {"Location": "/save"}),
    *(Raw("{}", status) for status in (429, 401, 409, 499)),
    refusal(429, "busy"),
    refusal(500, "系统异常"),
]


@pytest.mark.parametrize(
    ("reply", "saves"), [*((each, True) for each in PROVING_NOTHING), (HANG_UP, False), (Raw("{}", 409), False)]
)
@pytest.mark.costly
async def test_an_unknown_outcome_is_settled_by_reading_after_grace(site, reply, saves):
    target = Target(site, rows_over(1))
    target.replies["K0000"], target.lists = (reply, saves), False
    assert (await target.deliver())["failed"][0]["outcome"] == "unknown"
    await target.deliver(after=29 * MINUTE, keys=["K0000"], resend=True)
    assert len(target.keys) == saves
    if saves:
        target.enter(ref="K0000", amount="1.50")
    await target.deliver(after=MINUTE)
    assert target.keys == ["K0000"]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"id": 1, "error": {"code": 200, "message": "closed"}}, "unknown"),
        ([{"id": 1, "error": ["UserError", ["closed"]]}], "unknown"),
        ({"code": 0, "msg": "请先登录"}, "unknown"),  # on this server, as the first reply showed, 1 is success
        (Raw("<r><success>false</success></r>"), "unknown"),
        (Raw("null"), "unknown"),
        (Raw("<!doctype html><p>closed", 400), "refused"),
        (Raw("{}", 201), None),
        (Raw("done"), None),
        ({"code": 1, "msg": "", "result": {"error": "a field of its own"}}, None),
    ],
)
@pytest.mark.costly
async def test_with_no_errors_setting_a_write_is_judged_by_the_shape_of_its_reply(site, reply, outcome):
    target = Target(site, rows_over(2))
    site.connection["errors"] = None
    site.connection["auth"] = {"type": "login", "request": {"path": "/login"}}
    site.web.routes["/login"] = lambda ask: {}
    first = {"code": 1, "msg": "保存成功"} if isinstance(reply, dict) else {"id": 7}
    target.replies = {"K0000": (first, True), "K0001": (reply, not outcome)}
    assert [each["outcome"] for each in (await target.deliver())["failed"]] == ([outcome] if outcome else [])


async def test_a_lost_reply_whose_document_is_then_listed_counts_as_sent(site):
    target = Target(site, rows_over(1))
    target.replies["K0000"] = (HANG_UP, True)
    assert ((await target.deliver())["sent"], await site.alerts()) == (["K0000"], [])


async def test_an_old_row_is_held_by_the_money_that_came_with_its_own_lost_reply(site):
    target = Target(site, rows_over(1))
    site.clock.time += 9 * DAY

    def save_under_a_shorter_key(ask):
        target.saved.append(ask)
        target.enter(ref="K", amount=ask["amount"])
        return HANG_UP

    site.web.routes["/save"] = save_under_a_shorter_key
    for _ in range(2):
        report = await target.deliver(after=HOUR)
    assert (target.keys, "nothing explains the target's H1" in reasons(report)["K0000"]) == (["K0000"], True)


async def test_an_unknown_row_is_sent_three_times_unless_the_operator_says_more(site):
    target = Target(site, rows_over(1))
    site.web.routes["/save"] = lambda ask: target.saved.append(ask) or HANG_UP
    for _ in range(4):
        report = await target.deliver(after=HOUR)
    assert (len(target.keys), "sent 3 times" in reasons(report)["K0000"]) == (3, True)
    await target.deliver(keys=["K0000"], resend=True)
    assert len(target.keys) == 4


async def test_a_clock_that_jumps_ahead_does_not_end_grace(site):
    target = Target(site, rows_over(1))
    site.web.now = lambda then=site.clock.time: then
    target.replies["K0000"], target.lists = (HANG_UP, True), False
    await target.deliver()
    await target.deliver(after=DAY)
    assert target.keys == ["K0000"]


async def test_an_acknowledged_row_that_never_shows_is_an_alert_not_a_resend(site):
    target = Target(site, rows_over(1))
    target.lists = False
    await target.deliver()
    assert "doesn't list it" in reasons(await target.deliver(after=HOUR))["K0000"]
    assert (("delivery", "save") in await site.alerts(), len(target.keys)) == (True, 1)
    with pytest.raises(UsageError, match="needs --key"):
        await target.deliver(resend=True)
    target.lists = True
    await target.deliver(keys=["K0000"], resend=True)
    assert (len(target.keys), await site.alerts()) == (2, [])


async def delete_journal(site):
    (site.folder / "qsync.journal").unlink()


async def move_with_a_backup(site):
    await site.ask(Backup())
    copy = site.files[0].read_bytes()
    await delete_database(site)
    await delete_journal(site)
    (site.folder / "qsync.duckdb").write_bytes(copy)


async def tear_the_last_line(site):
    with (site.folder / "qsync.journal").open("a") as file:
        file.write('{"entry":"ab')


async def respell_the_host(site):
    site.connection["url"] = site.connection["url"].replace("127.0.0.1", "localhost")


async def move_to_new_paths(site):
    site.web.routes |= {f"/v2{path}": route for path, route in site.web.routes.items()}
    for each in (site.config["strategies"]["docs"], site.config["deliveries"]["save"]):
        each["request"]["path"] = "/v2" + each["request"]["path"]


@pytest.mark.parametrize(
    ("mishap", "renamed"),
    [
        (delete_database, False),
        *((each, True) for each in (delete_database, delete_journal, move_with_a_backup, tear_the_last_line)),
        *((each, True) for each in (respell_the_host, move_to_new_paths)),
    ],
)
@pytest.mark.costly
async def test_no_write_is_forgotten(site, mishap, renamed):
    target = Target(site, rows := rows_over(1))
    target.lists = False
    await target.deliver()
    await mishap(site)
    if renamed:
        rename_everything(site)
    site.flows.rows.append(rows[0] | {"code": "NEW", "at": site.clock.time, "amount": "8"})
    await target.deliver(after=HOUR)
    await delete_database(site)
    await target.deliver(after=HOUR)
    assert target.keys == ["K0000", "NEW"]


async def test_rows_that_went_to_a_trial_system_go_to_the_real_one(site):
    target = Target(site, rows_over(1))
    await target.deliver()
    live = Server()
    live.routes |= site.web.routes
    del site.docs.rows[1:]
    site.connection["url"] = live.url
    await delete_database(site)
    await site.ask(Pull())
    await target.deliver()
    live.close()
    assert target.keys == ["K0000", "K0000"]


async def test_nothing_is_sent_without_the_journal(site):
    target = Target(site, rows_over(1))
    await site.reconcile()
    (site.folder / "qsync.journal").mkdir()
    with pytest.raises(QsyncError, match="journal"):
        await target.deliver()
    assert target.keys == []


async def test_the_intent_is_on_the_disk_before_the_request(site):
    target, seen = Target(site, rows_over(1)), []
    journal = site.folder / "qsync.journal"
    site.web.routes["/save"] = lambda ask: seen.append(json.loads(journal.read_text())["event"]) or target.save(ask)
    await target.deliver()
    assert (seen, journal.stat().st_mode & 0o077) == (["intent"], 0)


async def test_a_refusal_is_a_cause_and_is_retried_when_asked_or_changed(site):
    target = Target(site, rows := rows_over(2), crontab="*/10 * * * *")
    await site.reconcile()
    await site.ask(Resume(["save"]))
    target.replies = dict.fromkeys(("K0000", "K0001"), (Raw("期间已关闭", 422), False))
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
    rows = [{"code": code, "at": START + HOUR, "amount": n, "store": "S1"} for n, code in enumerate(codes, 2)]
    rows = [row | {"kind": "new" if row["code"] == "unmapped" else "in"} for row in rows]
    rows[7]["store"] = "S9"
    target = Target(site, [*rows, rows[0] | {"code": "young", "at": site.clock.time - MINUTE}], only={"store": ["S1"]})
    target.settings["request"]["json"]["type"] = "{{kind|mapped('kinds')}}"
    site.config["mappings"] = {"kinds": {"in": "IN"}}
    target.strategy["deleted_when"] = {"ref": "voided"}
    for ref in ("RESPELLED", "Ab", "voided"):
        target.enter(ref=ref, at=START + HOUR, amount=1)
    await site.reconcile()
    await site.ask(Accept("fund", "booked elsewhere", Choice(keys=["accepted"])))
    report = await target.deliver()
    assert (target.keys, sorted(reasons(report))) == (["ok"], ["AB", "ab", "twice", "unmapped", "voided"])
    assert ("unmapped", "flows.kind") in await site.alerts()


async def test_nothing_is_sent_that_a_gap_could_hide_even_an_accepted_one(site):
    target = Target(site, rows_over(2))
    site.docs.hook = lambda ask: refusal(5, "down") if ask["to"] > START + DAY + HOUR else None
    await site.reconcile()
    await site.ask(AcceptGaps("docs", "never mind"))
    held = reasons(await target.deliver())
    assert ([reason.startswith("a gap in the target") for reason in held.values()], target.keys) == ([True] * 2, [])


@pytest.mark.parametrize("edit", ["map", "compare", "grace"])
@pytest.mark.costly
async def test_no_edit_frees_an_accepted_row(site, edit):
    target = Target(site, rows_over(2, kind="new"), crontab="* * * * *")
    site.config["strategies"]["flows"]["mapped"] = {"kind": "kinds"}
    site.config["mappings"] = {"kinds": {} if edit == "map" else {"new": "N"}}
    await site.reconcile()
    await site.ask(Accept("fund", "booked by hand", Choice(keys=["K0000"])))
    await site.ask(Resume(["save"]))
    await site.ask(Map("kinds", [("new", "N")]))
    target.pair |= {"grace": "9d"} if edit == "grace" else {}
    target.pair["compare"] += [{"source": "at", "target": "at", "as": "time", "tolerance": "9d"}] * (edit == "compare")
    site.clock.time += MINUTE
    await site.tick()
    assert target.keys == ["K0001"]


async def test_a_preview_hides_secrets_but_not_data_that_resembles_one(site):
    target = Target(site, rows_over(1))
    target.settings["request"]["json"]["shop"], site.variables["SHOP"] = "${SHOP}", "K0000"
    (request,) = (await target.deliver(send=False))["planned"][0]["requests"]
    assert request == 'POST /save {"ref":"K0000","amount":"1.50","shop":"***"}'


async def test_max_rows_and_keys(site):
    target = Target(site, rows_over(5), max_rows=2)
    await site.reconcile()
    assert ((await target.deliver())["left"], target.keys) == (3, ["K0000", "K0001"])
    await target.deliver(keys=["K0004", "K0000"])
    assert target.keys[2:] == ["K0004"]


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


async def test_a_pause_stops_the_run_that_a_schedule_has_begun(site):
    target = Target(site, rows_over(3), crontab="* * * * *")
    await site.reconcile()
    await site.ask(Resume(["save"]))
    loop = asyncio.get_running_loop()

    def pause_and_save(ask):
        asyncio.run_coroutine_threadsafe(site.ask(Pause(["save"])), loop).result()
        return target.save(ask)

    site.web.routes["/save"] = pause_and_save
    site.clock.time += MINUTE
    await site.tick()
    assert target.keys == ["K0000"]


async def test_a_schedule_sends_pending_rows_but_only_once_switched_on(site):
    young = {"code": "young", "at": site.clock.time - 1, "amount": 1}
    target = Target(site, [*rows_over(1), young], crontab="* * * * *")
    with pytest.raises(UsageError, match="conclusive reconciliation first"):
        await site.ask(Resume(["save"]))
    await site.reconcile()
    assert "save" not in await site.ask(Resume())
    site.clock.time += MINUTE
    assert await site.tick() == []
    await site.ask(Resume(["save"]))
    await site.tick()
    assert target.keys == ["K0000", "young"]


async def test_a_target_that_keeps_failing_alerts_and_trips_the_breaker(site, web):
    Target(site, rows_over(30), crontab="* * * * *")
    web.routes["/save"] = lambda ask: Raw("oops", 500)
    await site.reconcile()
    await site.ask(Resume(["save"]))
    for _ in range(4):
        site.clock.time += MINUTE
        await site.tick()
    assert {("breaker", "save"), ("http_errors", "api writes")} <= set(await site.alerts())
    assert await site.sql("select count(*) from deliveries where event = 'intent'") == [[15]]


@pytest.mark.parametrize("way", ["reading", "stamp"])
@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati"])
@pytest.mark.costly
async def test_a_wrong_zone_on_the_target_causes_no_second_write(site, zone, way):
    target = Target(site, rows_over(1))
    site.config["connections"]["wrong"] = site.connection | {"timezone": zone}
    target.strategy = site.source(site.docs, "docs", "datetime", key="id", connection="wrong")
    target.proves_by(way)
    await site.reconcile()
    target.enter(ref="K0000", amount="1.50")
    await target.deliver(after=HOUR)
    assert target.keys == []


async def test_an_unread_source_or_a_mistyped_key_is_not_a_run_with_nothing_to_send(site):
    target = Target(site, rows_over(2))
    with pytest.raises(UsageError, match="never been pulled"):
        await target.deliver(pull=False)
    with pytest.raises(UsageError, match="no key K1"):
        await target.deliver(keys=["K0000", "K1"])
    assert target.keys == []


async def test_a_changed_key_setting_does_not_forget_a_row(site):
    target = Target(site, rows_over(1))
    target.lists = False
    await target.deliver()
    site.config["strategies"]["flows"]["fields"] = {"long": "{{ code if code == 'OLD' else 'F-' ~ code }}"}
    target.pair["source"]["key"] = "long"
    await target.deliver(after=HOUR)
    assert target.keys == ["K0000"]


async def test_a_source_that_is_a_query_is_read_again_from_its_systems(site):
    target = Target(site, rows_over(2))
    site.config["strategies"]["all"] = {"query": "from staged.flows", "key": "code", "time": "at"}
    target.pair["source"]["strategy"] = "all"
    await site.reconcile()
    site.flows.rows[:] = site.flows.rows[1:]
    await target.deliver(pull=False)
    assert target.keys == ["K0001"]


@pytest.mark.parametrize("shape", ["in a paired list", "excess outside the scope", "no currency", "no amount"])
@pytest.mark.costly
async def test_other_documents_that_may_be_the_row(site, shape):
    target = Target(site, rows_over(1, ccy="CNY", store="S2"))
    [old] = site.docs.rows
    if shape == "in a paired list":
        target.pair["target"]["key_separator"], old["ref"] = ",", "OLD,X、K0000"
        target.enter(ref="OLD", amount="0")
    elif shape == "excess outside the scope":
        site.flows.rows.append({"code": "OUT", "at": START, "amount": "5", "store": "S9"})
        target.pair["source"]["where"] = {"store": ["S1", "S2"]}
        target.enter(ref="OUT", amount="6.50")
    elif shape == "no currency":
        target.pair["source"]["currency"] = target.pair["target"]["currency"] = "ccy"
        target.enter(ref="", amount="1.50")
    else:
        target.pair["compare"] *= 2
        target.enter(ref="手工", amount="1.50")
    assert "pair them" in reasons(await target.deliver())["K0000"]


async def test_a_lookup_that_counts_a_row_and_lists_none_proves_nothing(site):
    target = Target(site, rows_over(1))
    target.proves_by("lookup")
    await site.reconcile()
    counted = {"code": 0, "data": {"items": [], "total": 1}}
    site.web.routes["/one"] = lambda ask: target.look_up(ask) if ask["ref"] == "OLD" else counted
    assert ((await target.deliver())["status"], target.keys) == ("held", [])
