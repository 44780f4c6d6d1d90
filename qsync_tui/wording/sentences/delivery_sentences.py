"""Why a row is held, each with the way on, and what a delivery did."""

from qsync_tui.wording.messages import Question as Q
from qsync_tui.wording.messages import Sentence as S


class Waiting:
    """Why a row wasn't sent, where all is well."""

    pending = S("pending: another program may be about to send it", "在途：其他程序可能正要推送")
    in_target = S("the target has it", "目标中已有")
    not_missing = S(
        "not missing from the target, or accepted, or outside `only`", "目标中并不缺少，或已认可，或不在 `only` 范围内"
    )
    already_sent = S("already sent as it is now", "已按当前内容发送过")
    not_listed_yet = S("acknowledged, and not listed yet", "目标已接收，尚未列出")
    paused = S("its schedule was paused", "计划已暂停")


class Why:
    """What a `Hold` begins with."""

    adds_up = S(
        "nothing explains the target's {0}, which adds up to this row, alone or with other missing ones",
        "目标中的 {0} 来历不明，其金额恰为此行或此行与其他漏单之和",
    )
    may_contain = S(
        "it could be inside the money of {0:unexplained document} near its time, such as {1}",
        "其时间附近有 {0} 张来历不明的单据（如 {1}），金额可能包含此行",
    )
    empty_field = S("{0} is empty", "{0} 为空")
    changed_midway = S(
        "the row, or the delivery's settings, changed after its header was sent", "表头发出后，数据或补单配置有变"
    )
    replaced = S(
        "a document of its key was voided or deleted, so the rest of its lines could go to the wrong one",
        "此单号曾有单据被作废或删除，其余明细可能写入错误的单据",
    )
    under_another_key = S(
        "it stopped midway, and no document bears its key, so the target may have a part of it under another",
        "发送中途停止，且没有单据带有此单号，目标中可能以别的单号存有其一部分",
    )
    lines_not_shown = S("the target shows fewer detail rows than it acknowledged", "目标显示的明细少于已接收的")
    other_lines = S(
        "the target shows {0} detail rows, which may not be the first ones", "目标中有 {0} 条明细，但未必是最前面的几条"
    )
    odd_lines = S("the target has {0:detail row}, which is no whole number of batches", "目标中有 {0} 行明细，不是整批")


class Hold:
    """Each shows the command that settles it, or is a `Question`."""

    never_listed = S(
        "the target acknowledged it, but doesn't list it. Look there, and if it must go again: qsync deliver {0:shell} --yes --key {1:shell} --resend",
        "目标曾接收，但查无此单。请先到目标核实；若须重发：qsync deliver {0:shell} --yes --key {1:shell} --resend",
    )
    within_grace = S(
        "its last outcome is unknown, so the target may have it. Once `grace` has passed, run: qsync deliver {0:shell} --yes",
        "上次发送结果不明，目标中可能已有。宽限期过后请运行：qsync deliver {0:shell} --yes",
    )
    sent_too_often = S(
        "it was sent {0} times with no clear answer. Look in the target, and if it must go again: qsync deliver {1:shell} --yes --key {2:shell} --resend",
        "已发送 {0} 次，均无明确结果。请先到目标核实；若须重发：qsync deliver {1:shell} --yes --key {2:shell} --resend",
    )
    refused = S(
        "the target refused it ({0}). Fix that, and run: qsync deliver {1:shell} --yes",
        "目标拒收（{0}）。解决后请运行：qsync deliver {1:shell} --yes",
    )
    perhaps_booked = S(
        '{0}. If that is its booking, pair them. If it books none of the missing rows: qsync accept {1:shell} {2} --reason "…"',
        '{0}。若正是此笔的入账，请配对。若与各漏单均无关：qsync accept {1:shell} {2} --reason "…"',
    )
    other_documents = Q(
        "{0} has many documents with {1} that no source row explains. They hold missing rows until you say that they book other things",
        "{0} 中有许多 {1} 的单据没有对应的来源行，在确认它们与漏单无关之前，漏单将被暂扣",
    )
    looked_up = S(
        "the lookup gave the target's \"{0}\", which its listing doesn't have. Look there, and if this row must go: qsync deliver {1:shell} --yes --key {2:shell} --resend",
        "按单号查到了目标中的“{0}”，但列表中没有。请先到目标核实；若须发送：qsync deliver {1:shell} --yes --key {2:shell} --resend",
    )
    several_rows = S(
        "the source has this key more than once. Check that it is one booking, and then run: qsync deliver {0:shell} --yes --key {1:shell} --resend",
        "来源中此单号不止一行。请确认只需入账一次，再运行：qsync deliver {0:shell} --yes --key {1:shell} --resend",
    )
    once_accepted = S(
        "it was once accepted. If it must go after all: qsync accept {0:shell} --key {1:shell} --undo",
        "此行曾被认可。若仍须发送：qsync accept {0:shell} --key {1:shell} --undo",
    )
    once_paired = S(
        "it was paired by hand. If it must go after all: qsync pair {0:shell} --key {1:shell} --undo",
        "此行曾手工配对。若仍须发送：qsync pair {0:shell} --key {1:shell} --undo",
    )
    nothing_matches = S(
        "no source key is in the target yet, as with a misspelt key or an account that sees nothing. Check those, or send one row first: qsync deliver {0:shell} --yes --key KEY",
        "目标中还没有任何来源单号，可能是 key 写错或账号无权查看。请检查，或先发送一行：qsync deliver {0:shell} --yes --key 单号",
    )
    no_key = S(
        'it has no key to find it by afterwards. Enter it by hand, and then: qsync pair {0:shell} --key {1:shell} --id ID --reason "…"',
        '该行没有单号，发送后无从核对。请手工录入，再运行：qsync pair {0:shell} --key {1:shell} --id 单据号 --reason "…"',
    )
    unfit = S(
        "{0}. Correct that, and run: qsync reconcile {1:shell} --pull",
        "{0}。更正后请运行：qsync reconcile {1:shell} --pull",
    )
    unmapped = S(
        '{0} "{1}" has no mapping; run: qsync map {2:shell} {1:shell} CODE',
        "{0}“{1}”没有映射；请运行：qsync map {2:shell} {1:shell} 编码",
    )
    source_lacks = S(
        "the source no longer serves it; run: qsync reconcile {0:shell} --pull",
        "来源已不再返回此行；请运行：qsync reconcile {0:shell} --pull",
    )
    source_unread = S(
        "it couldn't be read again at the source ({0}). Once it can, run: qsync deliver {1:shell} --yes",
        "无法在来源重读此行（{0}）。恢复后请运行：qsync deliver {1:shell} --yes",
    )
    next_run = S(
        "this run didn't read all that it needs; run again: qsync deliver {0:shell} --yes",
        "本次未读完此行所需的数据；请再次运行：qsync deliver {0:shell} --yes",
    )
    too_dear = S(
        "reading the target around its time would take about {0:request}. To allow that: qsync deliver {1:shell} --yes --max-requests {2}",
        "重读目标中此行前后的数据约需 {0} 次请求。若允许：qsync deliver {1:shell} --yes --max-requests {2}",
    )
    target_gap = S(
        "a gap in the target could hide it ({0} {1}: {2}); {3}", "目标的缺口中可能已有此单（{0} {1}：{2}）；{3}"
    )
    blind_time = S(
        "its time lies where the target can't be read. Look there, and if it must go: qsync deliver {0:shell} --yes --key {1:shell} --resend",
        "其时间落在目标无法读取的时段。请先到目标核实；若须发送：qsync deliver {0:shell} --yes --key {1:shell} --resend",
    )
    past_max_age = Q(
        "{0} can't be read further back than {1}, so what is older is taken as it was last read",
        "{0} 只能查询最近 {1}，更早的数据只能以上次读取为准",
    )
    quiet_hours = S(
        "the connection has its quiet hours. To send it now: qsync deliver {0:shell} --yes",
        "连接处于静默时段。若要立即发送：qsync deliver {0:shell} --yes",
    )
    lookup_failed = S(
        "the target's lookup failed ({0}). Once it works, run: qsync deliver {1:shell} --yes",
        "目标的按单号查询失败（{0}）。恢复后请运行：qsync deliver {1:shell} --yes",
    )
    not_tried = S(
        "it wasn't tried, as the target had stopped answering; run again: qsync deliver {0:shell} --yes",
        "目标已不再应答，未尝试发送；请再次运行：qsync deliver {0:shell} --yes",
    )
    plan_changed = S(
        "the rows are no longer as they were previewed, so nothing was sent; preview again: qsync deliver {0:shell}",
        "数据与预览时不同，未发送任何内容；请重新预览：qsync deliver {0:shell}",
    )
    batch_refused = S(
        "the target refused batch {0} ({1}). Fix that, and run: qsync deliver {2:shell} --yes",
        "目标拒收第 {0} 批（{1}）。解决后请运行：qsync deliver {2:shell} --yes",
    )
    batch_unknown = S(
        "the outcome of batch {0} is unknown. If the target lacks it: qsync deliver {1:shell} --yes --key {2:shell} --resend. Or finish it by hand, and use --done",
        "第 {0} 批结果不明。若目标中没有：qsync deliver {1:shell} --yes --key {2:shell} --resend。也可手工补全，再用 --done",
    )
    perhaps_a_draft = S(
        "the target took a part of it, and doesn't list it. If it is there as a draft, finish it by hand, and use --done. Only if no part of it is there: qsync deliver {0:shell} --yes --key {1:shell} --resend",
        "目标已接收其一部分，但查无此单。若存为草稿，请手工补全，再用 --done。仅当目标中完全没有时：qsync deliver {0:shell} --yes --key {1:shell} --resend",
    )
    abandoned = S(
        "it stopped midway, and neither side has it any more. To close it: qsync deliver {0:shell} --key {1:shell} --done",
        "发送中途停止，且两侧都已没有此行。若要结束：qsync deliver {0:shell} --key {1:shell} --done",
    )
    header_unknown = S(
        "its header got no clear answer, so the target's document may have been entered by hand. If that has no detail rows: qsync deliver {0:shell} --yes --key {1:shell} --resend. Or finish it by hand, and use --done",
        "表头发送结果不明，目标中的单据可能是手工录入的。若其没有明细：qsync deliver {0:shell} --yes --key {1:shell} --resend。也可手工补全，再用 --done",
    )
    unknown_lines = S(
        "the target shows {0:detail row}, which may have been entered by hand. If they are this row's first ones: qsync deliver {1:shell} --yes --key {2:shell} --resend. Or finish it by hand, and use --done",
        "目标中有 {0} 条明细，可能是手工录入的。若正是此行最前面的几条：qsync deliver {1:shell} --yes --key {2:shell} --resend。也可手工补全，再用 --done",
    )
    finish_by_hand = S(
        "{0}. Finish it by hand, and run: qsync deliver {1:shell} --key {2:shell} --done",
        "{0}。请手工补全，再运行：qsync deliver {1:shell} --key {2:shell} --done",
    )


class Sending:
    whole_read = S(
        "Reading all of {0} took {1:request}. If that is too many, give it a `lookup`, or `time_is_stamp` if its time is set at each write.",
        "完整重读 {0} 用了 {1} 次请求。若嫌太多，可配置 `lookup`，或在时间由系统写入时设置 `time_is_stamp`。",
    )
    lookup_untrusted = S(
        "the lookup of {0} doesn't answer by the reconciliation's key; check where its request uses {{{{KEY}}}}",
        "{0} 的 lookup 不是按对账单号查询的；请检查其请求中 {{{{KEY}}}} 的用法",
    )
    needs_document = S(
        "its batch uses something that isn't known yet ({0}). TARGET is known from the next run on. HEADER is empty if the header's reply was lost, so give it a default from TARGET",
        "此批用到的内容尚不可知（{0}）。TARGET 从下次运行起可用；表头的应答丢失时 HEADER 为空，请为其设置取自 TARGET 的默认值",
    )
    seen = S("seen in the target", "已在目标中查到")
    not_seen = S("not in the target after grace", "宽限期过后目标中仍没有")
    finished_by_hand = S("finished by hand, says {0}", "{0} 确认已手工补全")
    counts = S("{0} sent, {1} failed, {2} held", "已发送 {0}，失败 {1}，暂扣 {2}")
    audited = S("{0}: {1:row}", "{0}：{1} 行")
    no_journal = S(
        "Can't use the journal {0}: {1}. Nothing is sent without it.",
        "无法使用日志文件 {0}：{1}。没有它不会发送任何内容。",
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
        "{0} is a file, so qsync can't check that a row is still missing. Nothing was sent. Read the target from its API or its database.",
        "{0} 是文件，qsync 无法确认某行此刻仍缺失，未发送任何内容。请改为通过接口或数据库读取目标。",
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
