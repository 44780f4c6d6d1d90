"""Why a row is held, each with the way on, and what a delivery did."""

from qsync_tui.messages import Sentence as S


class Hold:
    pending = S("pending: another writer may be about to send it", "在途：其他程序可能正要推送")
    in_target = S("the target has it", "目标中已有")
    not_missing = S(
        "not missing from the target, or accepted, or outside `only`", "目标中并不缺少，或已认可，或不在 `only` 范围内"
    )
    already_sent = S("already sent as it is now", "已按当前内容发送过")
    not_listed_yet = S("acknowledged, and not listed yet", "目标已接收，尚未列出")
    never_listed = S(
        "acknowledged, but not in the target; look there, then use --key and --resend",
        "目标曾接收，但查无此单；请先到目标核实，再用 --key 和 --resend",
    )
    within_grace = S(
        "its last outcome is unknown, and grace hasn't passed; deliver again after that",
        "上次发送结果不明，宽限期未过；请过后再补单",
    )
    sent_too_often = S(
        "sent {0} times with no clear answer; look in the target, then use --key and --resend",
        "已发送 {0} 次均无明确结果；请先到目标核实，再用 --key 和 --resend",
    )
    refused = S("the target refused it ({0}); fix that, then deliver by hand", "目标拒收（{0}）；解决后请手工补单")
    looks_present = S(
        "{0}; pair it if that is its booking, or else use --key and --resend",
        "{0}；若正是此笔请配对，否则用 --key 和 --resend",
    )
    nothing_matches = S(
        "no source key is in the target yet, as with a misspelt key or an account that sees nothing; check those, or send one row with --key",
        "目标中还没有任何来源单号，可能是 key 写错或账号无权查看；请检查，或先用 --key 发送一行",
    )
    no_key = S("it has no key to find it by afterwards; enter it by hand", "该行没有单号，发送后无从核对；请手工录入")
    empty_field = S("{0} is empty; correct it at the source", "{0} 为空；请在来源中更正")
    source_lacks = S(
        "the source no longer serves it; `qsync reconcile --pull` settles it",
        "来源已不再返回此行；`qsync reconcile --pull` 可以核实",
    )
    source_unread = S("it couldn't be read again at the source: {0}", "无法在来源重读此行：{0}")
    next_run = S("it wasn't read again in this run; deliver again", "本次未重读此行；请再次补单")
    target_gap = S(
        "a gap in the target could hide it ({0} {1}: {2}); rerun that",
        "目标的缺口中可能已有此单（{0} {1}：{2}）；请先重拉",
    )
    blind_time = S(
        "its time lies where the target can't be read; start its window earlier, or enter the row by hand",
        "其时间落在目标无法读取的时段；请提前目标的 window.start，或手工录入",
    )
    past_max_age = S(
        "{0} can't be read further back than {1}, so what is older is taken as it was last read",
        "{0} 只能查询最近 {1}，更早的数据只能以上次读取为准",
    )
    quiet_hours = S("the connection has its quiet hours", "连接处于静默时段")
    lookup_failed = S("the target's lookup failed: {0}", "目标的按单号查询失败：{0}")
    not_tried = S("not tried, as the target had stopped answering; deliver again", "目标已不再应答，未尝试；请再次补单")
    plan_changed = S(
        "the rows are no longer as they were previewed, so nothing was sent; preview again",
        "数据与预览时不同，未发送任何内容；请重新预览",
    )
    changed_midway = S(
        "it changed midway; finish it by hand, then use --key and --done",
        "发送中途数据有变；请手工补全，再用 --key 和 --done",
    )
    batch_refused = S(
        "the target refused batch {0} ({1}); fix that, then deliver by hand",
        "目标拒收第 {0} 批（{1}）；解决后请手工补单",
    )
    batch_unknown = S(
        "the outcome of batch {0} is unknown; see batches.arrived, --resend and --done",
        "第 {0} 批结果不明；见 batches.arrived、--resend 和 --done",
    )
    lines_not_shown = S(
        "the target shows fewer detail rows than it acknowledged; finish it by hand, then use --key and --done",
        "目标显示的明细少于已接收的；请手工补全，再用 --key 和 --done",
    )
    once_accepted = S(
        "it was accepted under {0}, which is no longer in the config. Accept it again, or send it by --key",
        "它曾在 {0} 中被认可，而该对账已不在配置中。请重新认可，或用 --key 指定发送",
    )
    other_lines = S(
        "the target shows {0} detail rows, which may not be the first ones. Finish it by hand, then use --done",
        "目标中有 {0} 条明细，但未必是最前面的几条。请手工补全，然后用 --done 标记",
    )
    odd_lines = S(
        "the target has {0:detail row}, which is no whole number of batches; finish it by hand, then use --key and --done",
        "目标中有 {0} 行明细，不是整批；请手工补全，再用 --key 和 --done",
    )


class Sending:
    whole_read = S(
        "Reading all of {0} took {1:request}. A `lookup`, or `time_is_stamp` if its time is set at each write, takes only a few.",
        "完整重读 {0} 用了 {1} 次请求。配置 `lookup`，或在时间由系统写入时设置 `time_is_stamp`，只需少量请求。",
    )
    too_busy_to_reread = S(
        "{0} has too many rows around these to read them all again. If documents were back-dated or merged there since its last pull, first run: qsync pull {0} --from DATE",
        "{0} 在这些行前后的数据太多，未全部重读。若上次拉取后有人在那里补录或合并过单据，请先运行：qsync pull {0} --from 日期",
    )
    lookup_untrusted = S(
        "the lookup of {0} doesn't answer by the reconciliation's key", "{0} 的 lookup 不是按对账单号查询的"
    )
    seen = S("seen in the target", "已在目标中查到")
    not_seen = S("not in the target after grace", "宽限期过后目标中仍没有")
    finished_by_hand = S("finished by hand, says {0}", "{0} 确认已手工补全")
    counts = S("{0} sent, {1} failed, {2} held", "已发送 {0}，失败 {1}，暂扣 {2}")
    audited = S("{0}: {1:row}", "{0}：{1} 行")
    no_journal = S(
        "Can't use the journal {0}: {1}. Nothing is sent without it.",
        "无法使用发送日志 {0}：{1}。没有它不会发送任何内容。",
    )
    resend_needs_key = S(
        "--resend needs --key: name each row that must go again.", "--resend 需要 --key：请逐个指明要重发的行。"
    )
    plan_alone = S(
        "--plan names its own rows, so it takes no --key or --filter.",
        "--plan 已确定了行，不能再加 --key 或 --filter。",
    )
    no_such_plan = S(
        "There is no plan {0} of {1}. Nothing was sent. Preview again for a new one.",
        "{1} 没有计划 {0}，未发送任何内容。请重新预览。",
    )
    target_is_file = S(
        "{0} is a file, so qsync can't check that a row is still missing. Nothing was sent.",
        "{0} 是文件，qsync 无法确认某行此刻仍缺失，未发送任何内容。",
    )
    never_pulled = S(
        "{0} has never been pulled, so nothing is known to be missing. Run: qsync pull",
        "{0} 从未拉取，无从知道缺哪些行。请运行：qsync pull",
    )
    no_such_key = S(
        "{0} has no key {1}. Nothing was sent. `qsync explain` finds near ones.",
        "{0} 中没有单号 {1}，未发送任何内容。`qsync explain` 可查找相近的单号。",
    )
    done_needs_key = S(
        "--done needs the --key of an unfinished delivery: {0}.", "--done 需要未完成的补单的 --key：{0}。"
    )
