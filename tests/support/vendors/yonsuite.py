import base64
import hashlib
import hmac
from math import ceil

from qsync_tui.demo.system import System, instant_of, page_of, reply
from qsync_tui.grammars.times import HOUR, MINUTE

AUTH = {"tenant_id": "tenant-1", "app_key": "demo-app", "app_secret": "demo-secret"}


class YonSuite(System):
    host = "http://yonsuite.test"
    filters = True

    def answer(self, request):
        query = request.query
        if request.path == "/open-auth/dataCenter/getGatewayAddress" and query["tenantId"] == "tenant-1":
            hosts = {"tokenUrl": f"{self.host}/iuap-api-auth", "gatewayUrl": f"{self.host}/iuap-api-gateway"}
            return reply({"code": "00000", "data": hosts})
        if request.path == "/iuap-api-auth/open-auth/selfAppAuth/base/v1/getAccessToken":
            mac = hmac.new(b"demo-secret", f"appKeydemo-apptimestamp{query['timestamp']}".encode(), hashlib.sha256)
            if query["signature"] != base64.b64encode(mac.digest()).decode():
                return reply({"code": "10018", "message": "签名不正确"})
            self.tokens[token := self.new_token(0) + "+/="] = self.clock.now() + 2 * HOUR
            return reply({"code": "00000", "data": {"access_token": token, "expire": 7200}})
        if not self.is_valid(query["access_token"]):
            return (200, "非法token".encode()) if self.logins % 2 else reply({"code": "310036", "message": "非法token"})
        if self.over(60, MINUTE):
            return reply({"code": "310032", "message": "请求过于频繁"})
        self.count_call()
        if request.path != "/iuap-api-gateway/yonbip/sd/voucherorder/list":
            return reply({"code": "310037", "message": "API未被授权"})
        ask = request.json
        times = [instant_of(each[end]) for each in ask["simpleVOs"] for end in ("value1", "value2") if self.filters]
        rows = [row for row in self.book.between(*times) for _line in range(1 if ask.get("isSum") else 2)]
        counts = {"recordCount": len(rows), "pageCount": ceil(len(rows) / ask["pageSize"])}
        return reply(
            {"code": "200", "data": {"recordList": page_of(rows, ask["pageIndex"], ask["pageSize"]), **counts}}
        )
