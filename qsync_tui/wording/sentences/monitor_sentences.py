"""Schedules, alerts and notices."""

from qsync_tui.wording.messages import Sentence as S


class Schedule:
    paused_by = S("paused by {0}", "{0} 已暂停")
    last_run = S("its last run {0}", "上一次运行{0}")
    last_runs = S("each of its last {0} runs {1}", "最近 {0} 次运行均{1}")
    failed = S("failed", "失败")
    no_rows = S("brought no rows", "没有数据")
    lacked_fields = S("brought rows without their required fields", "有缺少必填字段的行")
    writes_failed = S("had over {0} of its writes fail", "有超过 {0} 的写入失败")
    needs_full_check = S(
        "A delivery needs a full, conclusive reconciliation first. Run: qsync reconcile {0} --pull",
        "开启补单前须先做一次有明确结论的全量对账。请运行：qsync reconcile {0} --pull",
    )


class Wrong:
    unmapped = S(
        "no mapping for {0} ({1:row}); add it with `qsync map`", "{0} 没有映射（{1} 行）；请用 `qsync map` 添加"
    )
    repeats = S(
        "{0} of the rows served in the last day were repeats; check the strategy's key and paging",
        "最近一天返回的行中有 {0} 重复；请检查方案的 key 和分页设置",
    )
    errors = S("{0} of {1} requests in the last hour had an error", "最近一小时的 {1} 次请求中有 {0} 次出错")
    tripped = S("paused, as {0}. Run: qsync resume {1}", "已暂停，因为{0}。请运行：qsync resume {1}")
    broke_down = S("the run broke down; see the engine's log", "运行异常中止，请查看引擎日志")
    overdue = S(
        "{0} should have run from {1}. Is `qsync serve` up?", "{0} 本应自 {1} 起运行。`qsync serve` 是否在运行？"
    )
    fails = S("fails: {0}", "未通过：{0}")
    so_many = S("{0} {1}", "{1} {0} 条")
    refused = S(
        "{0:row} refused by the target ({1}); `qsync explain` gives its answer",
        "{0} 行被目标拒收（{1}）；`qsync explain` 可查看目标的答复",
    )
    unanswered = S(
        "{0:row} sent with no clear answer ({1}); deliver again once `grace` has passed",
        "{0} 行发送后结果不明（{1}）；请在宽限期过后再次补单",
    )
    never_listed = S(
        "{0:row} acknowledged but not in the target ({1}); look for it there",
        "{0} 行目标已接收但查无此单（{1}）；请到目标核实",
    )
    stopped_midway = S(
        "{0:row} stopped midway ({1}); deliver again to finish", "{0} 行发送中途停止（{1}）；请再次补单以完成"
    )
    signed_rows_changed = S(
        "{0:key} changed after the sign-off: {1}. Sign again once that is understood",
        "签认之后有 {0} 个单号发生变动：{1}。查明后请重新签认",
    )


class Notice:
    opened = S("qsync ALERT: {0}, {1}", "qsync 告警：{0}，{1}")
    cleared = S("qsync Cleared: {0}, {1}", "qsync 已恢复：{0}，{1}")
