import base64
import hashlib
import hmac
import random
import re

from qsync_tui.demo.system import System, escaped, instant_of, reply
from qsync_tui.grammars.times import HOUR, SECOND

AUTH = {"account_id": "demo-acct", "user": "demo-user", "app_secret": "demo-secret"}
AUTH |= {"app_id": "1_abcdefghijklmnopqrstuvwxyz012345"}
GATEWAY_KEY = "WYcoTZ4Ssw5GrEganogagp4B8l5U7BoK"


def mac(key, text):
    return base64.b64encode(hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest().encode()).decode()


def status(code, message):
    return {"Result": {"ResponseStatus": {"IsSuccess": "false", "MsgCode": code, "Errors": [{"Message": message}]}}}


class Galaxy(System):
    def answer(self, request):
        operation = re.fullmatch(r"/k3cloud/Kingdee.BOS.WebApi.ServicesStub.\w+.(\w+).common.kdsvc", request.path)[1]
        if operation.startswith("Login"):
            return self.log_in(operation, request.json["parameters"])
        if not (self.is_valid(request.headers.get("kdservice-sessionid")) or self.is_signed(request)):
            return reply([[status(1, "会话信息已丢失，请重新登录")]])
        if self.over(1000, SECOND):
            return reply([[status(14, "超出调用次数")]])
        return self.query(request.json["data"])

    def log_in(self, operation, parameters):
        who, proof = [AUTH["account_id"], AUTH["user"], AUTH["app_id"]], [AUTH["app_secret"]]
        if operation == "LoginBySign":
            seconds = self.clock.now() // SECOND
            proof = [seconds, hashlib.sha256("".join(sorted([*who, str(seconds), *proof])).encode()).hexdigest()]
        if parameters != [*who, *proof, 2052]:
            return reply({"LoginResultType": 0, "Message": "第三方应用验证失败"})
        return reply({"LoginResultType": 1, "KDSVCSessionId": self.new_token(HOUR)})

    def is_signed(self, request):
        headers, seconds = request.headers, self.clock.now() // SECOND
        data = base64.b64decode(headers.get("x-kd-appdata", "")).decode()
        lines = f"POST\n{escaped(request.path, '-_.~')}\n\nx-api-nonce:{seconds}\nx-api-timestamp:{seconds}\n"
        expected = {"x-kd-signature": mac(AUTH["app_secret"], AUTH["app_id"] + data), "x-kd-appkey": AUTH["app_id"]}
        expected |= {"x-api-clientid": "1", "x-api-signature": mac(GATEWAY_KEY, lines)}
        return data == "demo-acct,demo-user,2052,0" and expected.items() <= headers.items()

    def query(self, data):
        if data["Limit"] > 2000:
            return 200, "response_error: Limit 超出范围".encode()
        names = data["FieldKeys"].split(",")
        if unknown := [name for name in names if name not in self.book.entries[0].row]:
            return reply([[status(9, f"元数据中标识为{unknown[0]}的字段不存在")]])
        rows = self.book.between(*map(instant_of, re.findall(r"'(.*?)'", data.get("FilterString", ""))))
        random.shuffle(rows)  # no order is promised
        if data.get("OrderString"):
            rows.sort(key=lambda row: row[data["OrderString"]])
        return reply([[row[name] for name in names] for row in rows[data["StartRow"] :][: data["Limit"]]])
