"""Closing a period: the statement, carried items, the trail and approvals."""

from qsync_tui.wording.messages import Sentence as S


class Close:
    statement = S("Statement of balances", "余额调节表")
    statement_in = S("Statement of balances, {0}", "余额调节表（{0}）")
    as_at = S("{0}, as at {1}", "{0}，截至 {1}")
    balance = S("Balance in {0}", "{0}余额")
    received = S("Add: received in {0}, not in {1}", "加：{0}已收、{1}未收")
    paid = S("Less: paid in {0}, not in {1}", "减：{0}已付、{1}未付")
    adjusted = S("Adjusted balance", "调节后余额")
    agree = S("The adjusted balances agree.", "调节后余额相符。")
    differ = S("The adjusted balances differ by {0}.", "调节后余额相差 {0}。")
    smaller = S("and {0} smaller", "另有 {0} 笔较小的")
    difference_on = S("{0} (difference)", "{0}（差额）")
    item = S("Item", "项目")
    age = S("Days", "账龄（天）")
    total_of = S("{0} total", "{0}合计")
    brought_forward = S("Brought forward", "上期结转")
    until = S("Carried until", "挂账至")
    overdue = S("overdue", "已逾期")
    carried = S("carried", "挂账")
    carried_until = S("{0}, carried until {1}", "{0}，挂账至 {1}")
    of_period = S("A period of {0}", "{0} 的期间结果")
    source_in_scope = S("Source, in scope", "来源（范围内）")
    target_in_scope = S("Target, in scope", "目标（范围内）")
    cover = S("Close", "月结")
    signed = S("{0}: {1}, on {2}: {3}", "{0}：{1} 于 {2} 签认：{3}")
    changed_since = S("{0} (but {1:key} changed since)", "{0}（但此后有 {1} 个单号发生变动）")
    signed_before = S(
        "This takes the place of the signature of {0}, on {1}. A digest covers the rows' partners too, so it changes when a carried item clears.",
        "本次签认取代 {0} 于 {1} 的签认。数据摘要也涵盖各行的对方记录，因此挂账项消除后摘要会变化。",
    )
    day_short = S(
        "{0} is not in this period, since `--to` names the day after its last. For the whole month, give --to {1}.",
        "本期间不含 {0}：`--to` 指最后一天的次日。如需整月，请用 --to {1}。",
    )
    with_approver = S("{0}, approved by {1}", "{0}（{1} 复核）")
    trail = S("Trail", "资金去向")
    to = S("→ {0}: {1}", "→ {0}：{1}")
    nowhere = S("nothing in {0}", "{0} 中没有")


class Approving:
    waits = S(
        "Nothing has been done yet: this waits for approval. Ask {1} to run: qsync approve {0}",
        "尚未执行，正在等待复核。请 {1} 运行：qsync approve {0}",
    )
    another_account = S("someone with another account", "使用其他账号的同事")
    facts_changed = S(
        "The facts have changed since this was asked for, so nothing was done, and the request is closed. Whoever made it can ask again.",
        "提出申请后情况已有变化，因此未执行，申请已关闭。申请人可以重新提出。",
    )
    none_waits = S(
        "No request {0} is waiting. `qsync approve` lists those that are.",
        "没有编号为 {0} 的待复核申请。`qsync approve` 可列出待复核的申请。",
    )
    not_your_own = S("Nobody approves their own request. Ask {0}.", "不能复核自己的申请，请找 {0}。")
    not_allowed = S("{0} is not one of those who may approve: {1}.", "{0} 不在复核人之列：{1}。")
    nothing_to_export = S("Only a sign-off has a report to export.", "只有签认才有可导出的报告。")
    needs_id = S("Give the id of the request.", "请给出申请的编号。")
    audited = S("request {0}: {1}", "申请 {0}：{1}")
    to_deliver = S("deliver {0:row} by {1} to {2}{3}", "通过 {1} 向 {2} 补单 {0} 行{3}")
    to_finish = S("take as finished by hand in {0}: {1}", "在 {0} 中确认已手工补全：{1}")
    to_accept = S("accept in {0}: {1}{2}, because: {3}", "在 {0} 中认可：{1}{2}，理由：{3}")
    to_pair = S("pair in {0}: {1}, because: {2}", "在 {0} 中配对：{1}，理由：{2}")
    to_sign = S("sign off {0} for {1}: {2}", "签认 {0}，期间 {1}：{2}")
    of_signing = S("{0}: {1} matched, {2} accepted; {3}", "{0}：已对平 {1}，已认可 {2}；{3}")
    asks = S("{0} asks to {1}", "{0} 申请{1}")
    how = S(
        "qsync approve {0} carries it out, and --show lists it first.",
        "qsync approve {0} 予以执行；加 --show 可先查看明细。",
    )
    none = S("Nothing is waiting for approval.", "没有待复核的申请。")
    approved = S("Approved, and done: {0}", "已复核并执行：{0}")
    not_done = S(
        "Approved, but it was not carried out as shown. The request is closed, so see what was done before you ask again.",
        "已复核，但未能按申请内容执行。申请已关闭，请先查看执行情况，再重新提出。",
    )
    refused = S("Refused: {0}", "已驳回：{0}")
    asked = S("Waiting for approval", "等待复核")
    title = S("Approve request {0}?", "复核申请 {0}？")
    refuse_title = S("Refuse request {0}?", "驳回申请 {0}？")
