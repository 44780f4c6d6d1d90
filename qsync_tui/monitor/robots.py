"""The chat robots of DingTalk, WeCom and Feishu. They refuse inside HTTP 200, which Apprise takes for success."""

import hmac
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import parse_qsl, unquote, urlsplit

from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import MINUTE, SECOND
from qsync_tui.wording.messages import Sentence
from qsync_tui.wording.sentences.connection_sentences import Reply
from qsync_tui.wording.sentences.notice_sentences import Undelivered
from qsync_tui.wording.sentences.vendor_sentences import Remedy

BETWEEN_MESSAGES = 5 * SECOND  # 12 a minute, where the strictest takes 20
_TIMEOUT = 10  # seconds
_LONGEST_REPLY = 1 << 16
_TOKEN = re.compile(r"[\w-]+", re.ASCII)


@dataclass(frozen=True)
class Robot:
    webhook: str = field(repr=False)
    token: str = field(repr=False)
    secret: str = field(default="", repr=False)
    phones: tuple[str, ...] = ()  # of the people to mention

    title: ClassVar[str]
    most_bytes: ClassVar[int] = 9000  # of text: under 20,000 even if JSON escapes every character
    remedies: ClassVar[dict[str, Sentence]]  # for the refusals that a person must put right
    rest: ClassVar[int] = MINUTE  # how long to wait after a refusal that has no remedy
    text_refusals: ClassVar[tuple[str, ...]] = ()  # the codes by which it refuses one text, and would take another

    def message(self, text: str, now: int) -> tuple[dict[str, str], dict[str, Any]]:
        """What to add to the query, and the body."""
        return {}, {"msgtype": "text", "text": {"content": text}}

    def send(self, text: str, plainer: str, now: int) -> None:
        """Raises `CallFailed`: as `REFUSED` where waiting won't help.

        `plainer` goes if the robot refuses the words of `text`, which would otherwise hold up every later notice.
        """
        body = self._post(text, now)
        if _code(body) in self.text_refusals:
            body = self._post(plainer, now)
        if (code := _code(body)) == "0":
            return
        words = body.text("errmsg") or body.text("msg") or body.excerpt
        said = Undelivered.refused(self.title, Reply.error(code or "∅", words))
        if remedy := self.remedies.get(code or ""):
            raise CallFailed(Fault.REFUSED, Remedy.after(said, remedy()), wait=MINUTE)
        raise CallFailed(Fault.BUSY, said, wait=self.rest)

    def _post(self, text: str, now: int) -> Body:
        import httpx  # slow to load, and most engines never notify

        query, message = self.message(text, now)
        try:
            # Unlike a connection, this heeds the environment's proxy, as Apprise does.
            with httpx.stream(
                "POST",
                httpx.URL(self.webhook).copy_merge_params(query),
                content=exact_json.dumps(message),
                headers={"Content-Type": "application/json; charset=utf-8"},
                timeout=_TIMEOUT,
                verify=ssl.create_default_context(),  # the system's CAs
            ) as reply:
                content = next(reply.iter_bytes(_LONGEST_REPLY), b"")
        except (httpx.HTTPError, httpx.InvalidURL, ImportError, ValueError) as error:  # the last two: a bad proxy
            reason = str(error) or type(error).__name__
            raise CallFailed(Fault.UNSENT, Undelivered.unreachable(self.title, reason)) from None
        if reply.is_success:
            return Body(content)
        said = Undelivered.refused(self.title, Reply.status(str(reply.status_code), reply.reason_phrase))
        is_passing = reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS
        raise CallFailed(Fault.BUSY if is_passing else Fault.REFUSED, said, wait=MINUTE)


def _code(body: Body) -> str | None:
    return body.text("errcode") or body.text("code") or body.text("StatusCode")


class DingTalk(Robot):
    title = "DingTalk"
    text_refusals = ("430101", "430102", "430103", "430104")
    remedies = {
        "310000": Undelivered.dingtalk_security,
        **dict.fromkeys(("300001", "300005", "400101"), Undelivered.bad_key),
        **dict.fromkeys(("400013", "400102", "400106"), Undelivered.robot_gone),
        **dict.fromkeys(text_refusals, Undelivered.text_refused),
    }
    rest = 10 * MINUTE + 10 * SECOND  # it blocks a robot for ten minutes, as when others share it

    def message(self, text: str, now: int) -> tuple[dict[str, str], dict[str, Any]]:
        sign = hmac.digest(self.secret.encode(), f"{now}\n{self.secret}".encode(), "sha256")
        query = {"timestamp": str(now), "sign": b64encode(sign).decode()} if self.secret else {}
        return query, super().message(text, now)[1] | {"at": {"atMobiles": self.phones}}


class WeCom(Robot):
    title = "WeCom"
    most_bytes = 2048
    remedies = {"93000": Undelivered.bad_key}


class Feishu(Robot):
    title = "Feishu"
    remedies = {"19001": Undelivered.bad_key, "19021": Undelivered.signature, "19024": Undelivered.keyword}

    def message(self, text: str, now: int) -> tuple[dict[str, str], dict[str, Any]]:
        seconds = str(now // SECOND)
        # Feishu signs an empty message, with this as the key.
        sign = hmac.digest(f"{seconds}\n{self.secret}".encode(), b"", "sha256")
        signed = {"timestamp": seconds, "sign": b64encode(sign).decode()} if self.secret else {}
        return {}, signed | {"msg_type": "text", "content": {"text": text}}


# By Apprise's scheme: the robot, its host, and what comes between that and the token.
_WEBHOOKS: dict[str, tuple[type[Robot], str, str]] = {
    "dingtalk": (DingTalk, "https://oapi.dingtalk.com", "/robot/send?access_token="),
    "wecombot": (WeCom, "https://qyapi.weixin.qq.com", "/cgi-bin/webhook/send?key="),
    "feishu": (Feishu, "https://open.feishu.cn", "/open-apis/bot/v2/hook/"),
    "lark": (Feishu, "https://open.larksuite.com", "/open-apis/bot/v2/hook/"),
}


def robot_at(address: str) -> Robot | None:
    """Takes Apprise's form, or the webhook as the chat shows it. None for any other address."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return None
    query = dict(parse_qsl(parts.query))
    secret = query.get("secret", "")
    phones = re.findall(r"\d+", query.get("to", ""))
    if parts.scheme in _WEBHOOKS:
        kind, host, path = _WEBHOOKS[parts.scheme]
        user, _, token = parts.netloc.rpartition("@")
        token = query.get("token") or query.get("key") or token
        secret = secret or unquote(user)
        phones += re.findall(r"\d+", unquote(parts.path).replace("-", "").replace(" ", ""))
        return kind(host + path + token, token, secret, tuple(phones)) if _TOKEN.fullmatch(token) else None
    for kind, _, path in _WEBHOOKS.values() if parts.scheme in ("http", "https") else ():
        if found := re.match(rf"[^?]*?{re.escape(path)}({_TOKEN.pattern})", address.strip(), re.ASCII):
            return kind(found[0], found[1], secret, tuple(phones))
    return None
