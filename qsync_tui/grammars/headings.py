"""What the name of a column or a parameter hints at. A hint breaks a tie or raises a doubt, and proves nothing."""

import re
import unicodedata

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\da-zA-Z_]+")
_KEY = re.compile(r"f?id|uuid|guid|code|no|num|number|nr|key|sn|ref|reference|sku|.*(号|编码|代码|标识)")
_ROW_NUMBER = re.compile(r"row(num|no|number|index)?|rn|idx|index|unnamed|column|序号|行号|序")
_TIME = re.compile(
    r".*(time|date|stamp)s?|(time|date).+|day|at|ts|period|month|since|until|(creat|updat|modifi)ed|.*(时间|日期).*"
)
_CHANGE = re.compile(r"updat|modif|chang|edit|更新|修改")
_MONEY = re.compile(
    r".*(amount|total|money|price)s?|amt|sum|value|net|gross|paid|due|cost|fees?|tax|debit|credit|balance|fen|cents|yuan"
    r"|revenue|betrag|montant|importe|.*(额|价|款|费|税|元|借方|贷方|合计|收入|支出|结余|实付|实收|应付|应收).*"
)
_BALANCE = re.compile(r"balance|余额|结余", re.IGNORECASE)
_DETAIL = re.compile(r"price|tax|vat|fees?|discount|cost|.*(单价|税额|税金|费|折扣|优惠|成本).*|税")
_OUTFLOW = re.compile(r"out|outflow|withdrawals?|payments?|expenses?|paid|.*(支出|付款|付出|转出).*")
_PARTY = re.compile(
    r"phone|mobile|tel|contact|email|payer|payee|partner|supplier|customer|client|member|user|buyer|account|card|.*(手机|电话|邮箱|供应商|客户|会员|用户|账号|卡号).*"
)
_CLERK = re.compile(
    r"f?(maker|creator|operator|clerk|user|(created|entered|posted)by)|(制单|创建|录入|经办|操作)[人员]"
)
_DOCUMENT = re.compile(r"order|invoice|bill|po|ref|reference|transaction|txn|.*(订单|单号|发票|流水).*")
_PLACE = re.compile(r"store|shop|branch|site|org|warehouse|region|dept|department|.*(店|仓|组织|部门|地区).*")
_ACCOUNT = re.compile(r"account|acct|iban|.*(科目|账号|账户).*")
_QUANTITY = re.compile(r"qty|quantity|count|weight|rate|percent|pct|ratio|.*(数量|件数|重量|率)")


def words_in(name: str) -> list[str]:
    """`billNo` and `bill_no` alike give bill and no. Of a path, only its last step counts."""
    last = unicodedata.normalize("NFKC", name).rstrip(".").rpartition(".")[2]
    return [word.lower() for word in _WORD.findall(last)]


def is_of_key(name: str) -> bool:
    return any(_KEY.fullmatch(word) for word in words_in(name)[-1:])


def is_row_number(name: str) -> bool:
    return bool(_ROW_NUMBER.fullmatch("".join(words_in(name)) or "row"))


def is_of_time(name: str) -> bool:
    return any(map(_TIME.fullmatch, words_in(name)))


def is_of_change(name: str) -> bool:
    """Whether a time is that of the row's last change."""
    return bool(_CHANGE.search(name.lower()))


def is_of_money(name: str) -> bool:
    return any(map(_MONEY.fullmatch, words_in(name))) and not (is_of_key(name) or is_of_quantity(name))


def is_of_balance(name: str) -> bool:
    return bool(_BALANCE.search(name))


def is_of_detail(name: str) -> bool:
    """Money that is only a part of a document's amount."""
    return any(map(_DETAIL.fullmatch, words_in(name)))


def is_of_outflow(name: str) -> bool:
    return any(map(_OUTFLOW.fullmatch, words_in(name)))


def is_of_party(name: str) -> bool:
    """A customer's number identifies the customer, and not the document. A customer's order number does."""
    words = words_in(name)
    return any(map(_PARTY.fullmatch, words)) and not any(map(_DOCUMENT.fullmatch, words))


def is_of_clerk(name: str) -> bool:
    """Who entered a document."""
    return bool(_CLERK.fullmatch("".join(words_in(name))))


def is_of_place(name: str) -> bool:
    return any(map(_PLACE.fullmatch, words_in(name)))


def is_of_account(name: str) -> bool:
    return any(map(_ACCOUNT.fullmatch, words_in(name)))


def is_of_quantity(name: str) -> bool:
    return any(map(_QUANTITY.fullmatch, words_in(name)))
