"""Chat robots, simulated on loopback as their guides describe them."""

import asyncio
import base64
import hashlib
import hmac
import socket

import pytest

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.kinds import AlertKind
from qsync_tui.grammars.times import MINUTE, SECOND
from qsync_tui.monitor.alerts import update_alerts
from qsync_tui.monitor.conditions import Condition
from qsync_tui.monitor.notices import is_understood, send_notices
from qsync_tui.monitor.robots import DingTalk, Feishu, WeCom, robot_at
from qsync_tui.wording.messages import verbatim
from tests.support.api import ListApi, Raw, refusal

TOKEN, SECRET = "Robot-Token-1", "SECsigning"


class Chat:
    def __init__(self, site, kind, secret=SECRET):
        self.site, self.heard, self.asked, self.override, self.blocked_until = site, [], [], None, 0
        path, token = {
            "dingtalk": ("/robot/send", f"?access_token={TOKEN}&"),
            "wecom": ("/cgi-bin/webhook/send", f"?key={TOKEN}&"),
            "feishu": (f"/open-apis/bot/v2/hook/{TOKEN}", "?"),
        }[kind]
        self._answer = getattr(self, kind)
        site.web.routes[path] = self
        site.config.setdefault("alerts", {"notify": []})["notify"].append(f"{site.web.url}{path}{token}secret={secret}")

    def __call__(self, ask):
        self.asked.append(self.site.clock.now())
        return self.override or self._answer(ask, sum(time > self.asked[-1] - MINUTE for time in self.asked))

    def dingtalk(self, ask, lately):
        self.blocked_until = self.asked[-1] + 10 * MINUTE if lately > 20 else self.blocked_until
        if self.asked[-1] < self.blocked_until:
            return {"errcode": 410100, "errmsg": "发送速度太快而限流"}
        mac = hmac.new(SECRET.encode(), f"{ask.get('timestamp')}\n{SECRET}".encode(), hashlib.sha256)
        if ask.get("sign") != base64.b64encode(mac.digest()).decode() or "qsync" not in ask["text"]["content"]:
            return {"errcode": 310000, "errmsg": f"sign not match for {TOKEN}"}
        self.heard.append(ask["text"]["content"])
        return {"errcode": 0}

    def wecom(self, ask, lately):
        if lately > 20 or len(ask["text"]["content"].encode()) > 2048 or "secret" in ask:
            return {"errcode": 45009, "errmsg": "out of limit"}
        self.heard.append(ask["text"]["content"])
        return {"errcode": 0}

    def feishu(self, ask, lately):
        mac = hmac.new(f"{ask.get('timestamp')}\n{SECRET}".encode(), digestmod=hashlib.sha256)
        if ask.get("sign") != base64.b64encode(mac.digest()).decode() or len(ask.body.encode()) > 20_000:
            return {"code": 19021, "msg": "sign match fail"}
        self.heard.append(ask["content"]["text"])
        return {"StatusCode": 0} if len(self.heard) % 2 else {"code": 0}


def raise_alerts(site, count, body="出错"):
    conditions = [Condition(AlertKind.FAILED, f"门店{n}", verbatim(body)) for n in range(count)]
    update_alerts(site.engine.context(), [], conditions)


async def notify(site, after=0):
    site.clock.time += after
    return await asyncio.to_thread(send_notices, site.engine.context())


async def trouble(site):
    return [alert["message"] for alert in (await site.call(GetStatus()))["alerts"] if alert["kind"] == "notice"]


@pytest.mark.parametrize("kind", ["dingtalk", "wecom", "feishu"])
async def test_a_robot_gets_a_long_notice_cut_and_a_storm_as_one_digest(site, kind):
    chat = Chat(site, kind)
    raise_alerts(site, 1, '错"' * 9000)
    assert await notify(site)
    raise_alerts(site, 3)
    assert not await notify(site, SECOND)
    assert await notify(site, 5 * SECOND)
    raise_alerts(site, 63, "错" * 100)
    assert await notify(site, 5 * SECOND)
    long, few, storm = chat.heard
    assert long.startswith("qsync ALERT: failed, 门店0\n错") and long.endswith("…")
    assert few == "qsync: 2 notices\n\nqsync ALERT: failed, 门店1\n出错\n\nqsync ALERT: failed, 门店2\n出错"
    assert storm.startswith("qsync: 60 notices\nqsync ALERT: failed, 门店3\n") and storm.endswith("门店62")


async def test_a_digest_counts_what_does_not_fit_in_the_configured_language(site):
    chat, site.config["language"] = Chat(site, "wecom"), "zh"
    raise_alerts(site, 90)
    assert await notify(site)
    head, *titles, more = chat.heard[0].split("\n")
    assert (head, more.split("；")[0]) == ("qsync：90 条通知", f"另有 {90 - len(titles)} 条")


async def test_a_steady_stream_keeps_to_the_rate_across_a_restart(site):
    chat = Chat(site, "dingtalk")
    for count in range(1, 26):
        raise_alerts(site, count)
        await notify(site, 2 * SECOND)
        if count == 10:
            await site.close()
    assert await notify(site, MINUTE)
    assert min(later - earlier for earlier, later in zip(chat.asked, chat.asked[1:], strict=False)) >= 5 * SECOND
    assert "".join(chat.heard).count("ALERT") == 25


@pytest.mark.parametrize(
    ("kind", "reply", "words"),
    [
        ("dingtalk", None, "error 310000: sign not match for ***. Give the robot the keyword"),
        ("feishu", None, "error 19021: sign match fail. Put the robot's secret"),
        ("wecom", {"errcode": 93000, "errmsg": "invalid webhook url"}, "Copy the robot's address again"),
        ("dingtalk", {"errcode": 400101, "errmsg": "no such token"}, "Copy the robot's address again"),
        ("dingtalk", {"errcode": 400013, "errmsg": "群已被解散"}, "add a new one"),
        ("dingtalk", {"errcode": 430102, "errmsg": "含有不合适的文本"}, "what the robot may send"),
        ("feishu", {"code": 19024, "msg": "Key Words Not Found"}, "the keyword qsync"),
        ("wecom", Raw("<html>blocked"), "is not whole JSON"),
        ("wecom", Raw("", 403), "HTTP 403"),
    ],
)
async def test_a_refused_notice_is_an_alert_that_notifies_nobody(site, kind, reply, words):
    chat, other = Chat(site, kind, "wrong"), []
    chat.override, site.web.routes["/other"] = reply, lambda ask: other.append(ask["title"]) or {}
    site.config["alerts"]["notify"].append(f"{site.web.url.replace('http', 'json')}/other")
    site.source(ListApi([], hook=lambda ask: refusal(5, "down")))
    await site.pull()
    for _ in range(3):
        await site.alerts()
        assert not await notify(site, MINUTE)
    [said] = await trouble(site)
    assert said.startswith("1 notice not delivered") and words in said

    chat.override = {"errcode": 0}
    assert await notify(site, MINUTE)
    assert (await trouble(site), await notify(site, MINUTE), other) == ([], True, ["qsync ALERT: failed, api"])
    assert not [path for path in site.folder.glob("qsync.duckdb*") if TOKEN.encode() in path.read_bytes()]


async def test_a_busy_robot_is_left_alone_and_is_an_alert_only_if_it_lasts(site):
    feishu, dingtalk = Chat(site, "feishu"), Chat(site, "dingtalk")
    feishu.override, dingtalk.blocked_until = (
        {"code": 11232, "msg": "frequency limited"},
        site.clock.now() + 10 * MINUTE,
    )
    site.source(ListApi([], hook=lambda ask: refusal(5, "down")))
    await site.pull()
    await site.alerts()
    assert (await notify(site), await trouble(site)) == (False, [])
    feishu.override = None
    assert not await notify(site, 6 * MINUTE)
    assert (len(feishu.heard), len(dingtalk.asked), len(await trouble(site))) == (1, 1, 1)
    assert (await notify(site, 5 * MINUTE), len(dingtalk.heard)) == (True, 1)


async def test_an_unset_variable_and_a_closed_port_are_named(site):
    with socket.socket() as unused:  # bound and not listening, so that it refuses
        unused.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unused.getsockname()[1]}/robot/send?access_token={TOKEN}"
        site.config["alerts"] = {"notify": ["${HOOK}", closed]}
        raise_alerts(site, 1)
        assert not await notify(site)
    said = " ".join(await trouble(site))
    assert "${HOOK} is not set" in said and "can't reach the DingTalk robot" in said and TOKEN not in said


@pytest.mark.parametrize(
    ("address", "robot"),
    [
        (
            "dingtalk://SEC1@Abc/13800000000?to=13900000000",
            DingTalk(
                "https://oapi.dingtalk.com/robot/send?access_token=Abc", "Abc", "SEC1", ("13900000000", "13800000000")
            ),
        ),
        ("wecombot://a-b", WeCom("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=a-b", "a-b")),
        ("feishu://s@a-b/", Feishu("https://open.feishu.cn/open-apis/bot/v2/hook/a-b", "a-b", "s")),
        ("lark://?token=t", Feishu("https://open.larksuite.com/open-apis/bot/v2/hook/t", "t")),
        ("json://example.com/robot/send?access_token=a", None),
    ],
)
def test_apprises_addresses_for_robots_are_read_here(address, robot):
    assert (robot_at(address), is_understood(address)) == (robot, True)


@pytest.mark.parametrize("address", ["dingtalk://", "wecombot://a b", "https://example.com/hook"])
def test_a_broken_address_is_not_understood(address):
    assert not is_understood(address)


async def test_a_text_that_a_robot_refuses_holds_up_no_later_notice(site):
    chat = Chat(site, "dingtalk")
    refused = {"errcode": 430101, "errmsg": "含有不安全的外链"}
    site.web.routes["/robot/send"] = lambda ask: refused if "http://" in ask["text"]["content"] else chat(ask)
    raise_alerts(site, 1, "HTTP 502 from http://erp")
    assert await notify(site)
    assert chat.heard == ["qsync: the robot refused the words of 1 notice; run `qsync status`"]
