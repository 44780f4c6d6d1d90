import asyncio
import gzip
import ssl
import threading
import time
from base64 import b64encode
from contextlib import suppress
from email.utils import formatdate
from urllib.parse import quote

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from qsync_tui.api.pull_calls import Pull
from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars.times import DAY, MINUTE, SECOND
from tests.support.api import START, ListApi, Raw, Server, once_on_page, refusal, rows_over
from tests.support.site import FIRST_DAY

SECRET = "s3cr/et+{{7*7}} 值"


async def reason(site):
    return (await site.pull(ranges=FIRST_DAY))["gaps"][0]["reason"]


@pytest.mark.parametrize(
    ("auth", "sent"),
    [
        ({"type": "bearer", "token": "${KEY}"}, lambda ask: ask.headers["Authorization"] == "Bearer t0ken"),
        ({"type": "header", "name": "X-Key", "value": "${KEY}"}, lambda ask: ask.headers["X-Key"] == "t0ken"),
        ({"type": "query", "name": "key", "value": "${KEY}"}, lambda ask: ask.path.endswith("?key=t0ken")),
        (
            {"type": "basic", "username": "ann", "password": "${KEY}"},
            lambda ask: ask.headers["Authorization"] == f"Basic {b64encode(b'ann:t0ken').decode()}",
        ),
    ],
)
async def test_types_of_auth(site, auth, sent):
    site.source(api := ListApi([]))
    site.connection["auth"] = auth
    with pytest.raises(UsageError, match=r"KEY. is not set"):
        await site.pull()
    site.variables["KEY"] = "t0ken"
    await site.pull()
    assert api.asked and all(map(sent, api.asked))


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [("1.5", 1500, 1500), (formatdate((START + 2 * DAY) / 1000 + 20, usegmt=True), 20_000, 20_000), ("soon", 500, 750)],
)
async def test_retry_after_is_obeyed(site, header, least, most):
    site.source(ListApi(rows_over(3), hook=once_on_page(1, Raw("slow down", 429, {"Retry-After": header}))))
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "complete"
    assert least <= sum(site.clock.slept) <= most


async def test_a_long_retry_after_defers_visibly(site):
    api = ListApi([], hook=lambda ask: Raw("quota", 429, {"Retry-After": "86400"}))
    site.source(api, crontab="* * * * *")
    site.connection["concurrency"] = 1
    assert "deferred: the server asked to wait until 2026-05-14 00:00" in (await site.pull())["gaps"][1]["reason"]
    await site.status()
    site.clock.time += 30 * MINUTE
    assert (await site.tick(), len(api.asked)) == ([], 1)


async def test_rate_limits_are_shared_by_every_job(site):
    times = []
    for name in ("a", "b"):
        site.source(ListApi(rows_over(75), hook=lambda ask: times.append(site.clock.now())), name)
    site.connection |= {"rate_limit": ["3/s", "10/m"], "concurrency": 1}
    await asyncio.gather(site.pull("a"), site.pull("b"))
    assert len(times) > 20
    for calls, interval in ((3, SECOND), (10, MINUTE)):
        assert all(later - earlier >= interval for earlier, later in zip(times, times[calls:], strict=False))


async def test_concurrency_is_bounded(site):
    inside, counts = [], []

    def linger(ask):
        inside.append(ask)
        counts.append(len(inside))
        time.sleep(0.02)
        inside.pop()

    for name in ("a", "b"):
        site.source(ListApi([], hook=linger), name)["window"]["step"] = "6h"
    site.connection["concurrency"] = 3
    await site.call(Pull())
    assert 1 < max(counts) <= 3


async def test_one_refresh_serves_all_requests_in_flight(site, web):
    tokens, together = [], threading.Barrier(4)

    def issue(ask):
        assert (ask["grant_type"], ask["client_secret"]) == ("client_credentials", "hush-hush")
        tokens.append(f"token-{len(tokens)}")
        return {"access_token": tokens[-1], "expires_in": 3600}

    def guard(ask):
        if ask.headers["Authorization"] != "Bearer token-0":
            return None
        together.wait(5)
        return Raw("expired", 401)

    web.routes["/token"] = issue
    site.source(ListApi(rows_over(5), hook=guard))["window"]["step"] = "12h"
    site.connection["auth"] = {
        "type": "oauth2",
        "token_url": f"{web.url}/token",
        "client_id": "me",
        "client_secret": "hush-hush",
    }
    assert ((await site.pull())["status"], len(tokens)) == ("complete", 2)
    site.clock.time += DAY
    await site.pull()
    assert len(tokens) == 3


async def test_a_secret_is_sent_as_it_is_and_shown_nowhere(site):
    site.variables["KEY"] = SECRET
    api = ListApi(
        [], hook=lambda ask: refusal(401, f"bad {ask['key']} in {ask.path} or {quote(ask['key'], safe='*+')}")
    )
    site.source(api)["request"]["query"] = {"key": "${KEY}"}
    assert await reason(site) == "error 401: bad *** in /flows?key=*** or ***"
    assert api.asked[0]["key"] == SECRET
    assert "s3cr" not in str(await site.sql("from pages")) + str(await site.sql("from runs"))


async def test_masking_never_alters_a_row(site):
    site.variables["KEY"] = "K0000"
    site.source(ListApi(rows_over(1)))["request"]["json"]["key"] = "${KEY}"
    await site.pull()
    assert await site.keys() == ["K0000"]


@pytest.mark.parametrize("how", ["redirect", "link"])
async def test_nothing_follows_a_pointer_to_another_host(site, how):
    elsewhere = Server()
    elsewhere.routes["/flows"] = stranger = ListApi([])
    link = {"code": 0, "data": {"items": rows_over(1), "next": f"{elsewhere.url}/flows"}}
    reply = Raw("", 307, {"Location": f"{elsewhere.url}/flows"}) if how == "redirect" else link
    site.source(
        lambda ask: reply, stamp=None, request={"path": "/flows"}, response={"rows": "data.items", "next": "data.next"}
    )
    assert "another host" in await reason(site)
    elsewhere.close()
    assert stranger.asked == []


async def test_links_and_redirects_on_the_same_host_are_followed(site, web):
    pages = {"1": (rows_over(2), "/moved?page=2"), "2": (rows_over(2, prefix="L"), None)}
    web.routes["/moved"] = lambda ask: Raw("", 302, {"Location": f"/flows?page={ask['page']}#top"})
    site.source(
        lambda ask: {"code": 0} | dict(zip(("items", "next"), pages[ask.get("page", "1")], strict=True)),
        stamp=None,
        request={"path": "/flows"},
        response={"rows": "items", "next": "next"},
    )
    assert ((await site.pull())["status"], len(await site.keys())) == ("complete", 4)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('"' + "x" * (2 << 20) + '"', "over 1 MB"),
        ("[" * 150 + "]" * 150, "nested"),
        ("[" * 9000 + "]" * 9000, "nested"),
    ],
    ids=["size", "nesting", "absurd nesting"],
)
async def test_a_reply_past_a_limit_is_refused_at_once(site, row, words):
    site.connection["max_reply_mb"] = 1
    site.source(api := ListApi([], hook=lambda ask: Raw(f'{{"code":0,"data":{{"items":[{{"code":1,"x":{row}}}]}}}}')))
    assert (words in await reason(site), len(api.asked)) == (True, 1)


@pytest.mark.parametrize("times", [1, 2])
async def test_a_small_reply_that_unpacks_to_a_huge_one_is_refused(site, times):
    site.connection["max_reply_mb"], content = 1, bytes(3 << 20)
    for _ in range(times):
        content = gzip.compress(content)
    site.source(lambda ask: Raw(content, headers={"Content-Encoding": ", ".join(["gzip"] * times)}))
    assert "max_reply_mb" in await reason(site)


def behind_a_private_ca(site, configure=lambda authority, context: None):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    configure(authority, context)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(site.folder / "ca.pem")
    site.web = secure = Server(context)
    site.source(ListApi(rows_over(3)))
    site.connection["url"] = secure.url
    return secure


async def test_a_private_ca(site):
    secure = behind_a_private_ca(site)
    assert "set `ca`" in await reason(site)
    site.connection["ca"] = "ca.pem"
    assert (await site.pull())["status"] == "complete"
    secure.close()


async def test_a_client_certificate(site):
    def ask_for_one(authority, context):
        context.verify_mode = ssl.CERT_REQUIRED
        authority.configure_trust(context)
        issued = authority.issue_cert("clerk.example.com")
        issued.cert_chain_pems[0].write_to_path(site.folder / "me.pem")
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        locked = serialization.BestAvailableEncryption(b"open-sesame")
        pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
        (site.folder / "me.key").write_bytes(pem)

    secure = behind_a_private_ca(site, ask_for_one)
    site.connection |= {"ca": "ca.pem", "retries": 0}
    assert (await site.pull())["status"] == "failed"
    site.connection["client_certificate"] = {"file": "me.pem", "key": "me.key"}
    with pytest.raises(UsageError, match="its `password`"):
        await site.pull()
    site.connection["client_certificate"]["password"] = "open-sesame"
    assert (await site.pull())["status"] == "complete"
    secure.close()


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_2], ids=["TLS 1.0", "old ciphers"])
async def test_an_old_server_is_taken_only_when_asked_for_and_is_still_verified(site, version):
    def as_in_2008(authority, context):
        context.minimum_version = context.maximum_version = version
        context.set_ciphers("ECDHE-ECDSA-AES128-SHA:@SECLEVEL=0")

    secure = behind_a_private_ca(site, as_in_2008)
    site.connection["ca"] = "ca.pem"
    assert "`old_tls: true`" in await reason(site)
    site.connection |= {"old_tls": True, "ca": None}
    assert "set `ca`" in await reason(site)
    site.connection["ca"] = "ca.pem"
    assert (await site.pull())["status"] == "complete"
    secure.close()


async def test_headers_keep_their_capitals_and_cookies_join_those_of_the_config(site):
    reply = Raw('{"code": 0, "data": {"items": []}}', headers={"Set-Cookie": "node=2", "X-Note": "\xb3\xc9"})
    site.source(api := ListApi([], hook=lambda ask: reply))["request"]["query"] = {"name": "a b+c"}
    site.connection["headers"] = {"ZBAPI-Token": "t", "Cookie": "lang=zh; node=1", "accept": "text/json"}
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "complete"
    sent = dict(api.asked[-1].headers.items())
    assert (sent["ZBAPI-Token"], sent["Cookie"], sent["accept"]) == ("t", "lang=zh; node=2", "text/json")
    assert "Accept" not in sent
    assert api.asked[-1].path == "/flows?name=a%20b%2Bc"


async def test_a_line_break_in_a_header_is_never_sent(site):
    site.source(api := ListApi([]))["request"]["headers"] = {"X-Note": "a\r\nX-Other: b"}
    assert ("line break" in await reason(site), api.asked) == (True, [])


@pytest.mark.parametrize(
    ("url", "hook"),
    [("{}/hook/${{HOOK}}", "Zq81"), ("{}/hook?k=${{HOOK}}", "Zq81"), ("${{HOOK}}", "{}/hook/Zq81xK77mPa")],
    ids=["path", "query", "whole"],
)
async def test_a_secret_in_the_url_is_masked_and_the_host_is_not(site, web, url, hook):
    site.source(None)
    site.variables["HOOK"], site.connection["url"] = hook.format(web.url), url.format(web.url)
    for path in ("/hook/Zq81/flows", "/hook/flows", "/hook/Zq81xK77mPa/flows"):
        web.routes[path] = lambda ask: Raw(f"{web.url}{ask.path} is closed", 400)
    said = await reason(site)
    assert f"{web.url}/hook/" in said and "***" in said and "Zq81" not in said


async def test_a_proxy(site, web):
    site.source(api := ListApi(rows_over(3)))
    site.connection |= {"url": "http://behind-the-proxy.test", "proxy": web.url}
    assert (await site.pull())["status"] == "complete"
    assert api.asked[0].path == "http://behind-the-proxy.test/flows"


async def test_https_through_a_proxy_that_hangs_up_on_idle_connections(site):
    secure, tunnels = behind_a_private_ca(site), []

    async def relay(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        host, port = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode().split(":")
        far_reader, far_writer = await asyncio.open_connection(host, port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        tunnels.append(writer)
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    async with await asyncio.start_server(tunnel, "127.0.0.1") as proxy:
        address = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        site.connection |= {"ca": "ca.pem", "proxy": address, "retries": 0}
        for count in (1, 2):
            assert (await site.pull(ranges=FIRST_DAY))["status"] == "complete"
            assert len(tunnels) == count
            tunnels[-1].close()
            await tunnels[-1].wait_closed()
    secure.close()


async def test_a_stray_reply_on_an_idle_connection_answers_no_request(site):
    connections = []

    async def answer(reader, writer):
        connections.append(writer)
        body = b'{"code": 0, "data": {"total": 0, "items": []}}'
        with suppress(EOFError, OSError):
            while await reader.readuntil(b"}"):
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    async with await asyncio.start_server(answer, "127.0.0.1") as server:
        site.source(None)
        site.connection |= {"url": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "retries": 1}
        for _ in range(2):
            assert (await site.pull(ranges=FIRST_DAY))["status"] == "complete"
            connections[-1].write(b"HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n")
    for connection in connections:
        connection.close()


async def test_a_system_that_is_down_is_not_hammered_for_every_window(site):
    site.source(api := ListApi([], hook=lambda ask: Raw("down", 503)))["window"]["step"] = "1h"
    assert len((await site.pull())["gaps"]) == 48
    assert len(api.asked) < 48 + 20
