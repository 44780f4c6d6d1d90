"""What a finding is, why a verdict is in doubt, and what to do."""

from qsync_tui.wording.messages import Question as Q
from qsync_tui.wording.messages import Sentence as S

_EXCEL = "; Excel turned a long key into scientific notation, losing precision: export it as text"
_EXCEL_ZH = "；Excel 把长单号变成了科学计数法并丢失精度，请按文本导出"


class Detail:
    """Polars and SQL draw these for a million findings at once, so they take up to three texts and no formats."""

    missing = S("not in the target", "目标中没有")
    missing_by_excel = S("not in the target" + _EXCEL, "目标中没有" + _EXCEL_ZH)
    young = S("too recent to have arrived", "刚发生，尚在途中")
    newer = S("newer than the source's last read", "晚于来源最近一次读取")
    gap = S("{0} {1} is not complete", "{0} {1} 不完整")
    unread = S("{0} {1} hasn't been read", "{0} {1} 尚未读取")
    unmapped = S('{0} "{1}" has no mapping in {2}', "{0}“{1}”在 {2} 中没有映射")
    was_unmapped = S(
        'not in the target; "{0}" had no mapping when the row came', "目标中没有；该行产生时“{0}”还没有映射"
    )
    refused = S("the target didn't take it: {0}", "目标未接收：{0}")
    ambiguous = S("no rule can tell which is its partner: {0}", "规则无法确定与哪一行配对：{0}")
    source_keyless = S("{0} in the source has no {1}", "来源的 {0} 没有 {1}")
    target_keyless = S("{0} in the target has no {1}", "目标的 {0} 没有 {1}")
    deleted = S(
        "deleted or disabled at the source; still live in the target ({0})", "来源已删除或停用，目标中仍有效（{0}）"
    )
    extra = S("not in the source ({0})", "来源中没有（{0}）")
    extra_by_excel = S("not in the source ({0})" + _EXCEL, "来源中没有（{0}）" + _EXCEL_ZH)
    extra_but_near = S('not in the source ({0}); it could be any of "{1}"', "来源中没有（{0}）；可能是“{1}”之一")
    lists = S("{0} lists several keys: {1}", "{0} 列出了多个单号：{1}")
    source_outside = S("{0} is in scope, and its source row isn't", "{0} 在范围内，而其来源行不在")
    differs = S("{0}", "{0}")
    differs_with_unknown_key = S("{0}; the other side has no {1}", "{0}；对方没有 {1}")
    unknown_key = S("{0} lists {1}, which the other side doesn't have", "{0} 列出了 {1}，但对方没有此单号")
    stale = S("{0}; the target has an earlier version", "{0}；目标中是较早的版本")
    altered = S('the target has it as "{0}" ({1})', "目标中写作“{0}”（{1}）")
    altered_by_excel = S('the target has it as "{0}" ({1})' + _EXCEL, "目标中写作“{0}”（{1}）" + _EXCEL_ZH)
    source_copies = S("{0} rows in the source: {1}", "来源中有 {0} 行：{1}")
    target_copies = S("{0} rows in the target: {1}", "目标中有 {0} 行：{1}")
    respelled_copies = S('{0} rows in the target: {1}; also spelled "{2}"', "目标中有 {0} 行：{1}；也写作“{2}”")
    split = S("{0} parts that add up: {1}", "拆成 {0} 笔，合计相符：{1}")
    by_hand = S("paired by hand with {0}", "已手工与 {0} 配对")
    by_list = S("matched on the sum of listed keys, with {0}", "按所列单号的合计与 {0} 对平")
    by_sum = S("matched on the sum of its parts, with {0}", "按各笔合计与 {0} 对平")
    by_rule = S("paired with {0} by match rule {1}", "按第 {1} 条匹配规则与 {0} 配对")
    by_total = S("a day's rows add up to {0}, by a match rule", "按匹配规则，当日合计与 {0} 对平")
    by_reversal = S("{0} cancel each other", "{0} 互相冲销")
    fee = S("the fee on {0}", "{0} 的手续费")
    by_signature = S("paired with {0} by a match rule, and signed so", "按匹配规则与 {0} 配对，且已签认")
    tolerated = S("{0} against {1}, within tolerance", "{0} 对 {1}，在容差之内")
    timing = S("{0} is dated outside the range, and its partner inside", "{0} 的日期在期间之外，对方在期间之内")
    out_of_scope = S("{0} is outside `where`", "{0} 不在 `where` 范围内")
    moved = S("matched, but totalled under another value", "已对平，但两侧归属不同")


class Near:
    """What the target has that may be a missing row. Drawn as `Detail` is, with one text."""

    spelled = S('the target\'s "{0}" may be this key, or another', "目标中的“{0}”可能是此单号，也可能是别的")
    voided = S("the target's {0} was deleted", "目标中的 {0} 已被删除")
    outside = S("the target's {0} is outside `where`", "目标中的 {0} 不在 `where` 范围内")
    listed = S('the target\'s "{0}" has this key inside it', "目标中的“{0}”包含此单号")
    keyless = S(
        "the target's {0} has no key, and this amount near this time", "目标中的 {0} 没有单号，但金额相同、时间相近"
    )
    keyless_unvalued = S("the target's {0} has no key, and is near this time", "目标中的 {0} 没有单号，且时间相近")
    same_amount = S(
        "the target's {0} has this amount to spare, near this time", "目标中的 {0} 恰好多出此金额，且时间相近"
    )
    rival = S(
        "a match rule can't tell whether the target's {0} is its booking", "匹配规则无法确定目标中的 {0} 是否为其入账"
    )
    equals_difference = S("the difference equals {0}", "差额恰好等于 {0}")
    add_up = S("{0} add up to it, and can be paired with it", "{0} 的合计恰好与之相等，可手工配对")
    beside = S("{0}; {1}", "{0}；{1}")


class Way:
    """The way past a gap."""

    pull = S("run: qsync pull {0}", "请运行：qsync pull {0}")
    export_again = S(
        "export the file again, and run: qsync pull {0:shell}", "请重新导出文件后运行：qsync pull {0:shell}"
    )
    rerun = S("run: qsync pull {0} --from {1} --to {2}", "请运行：qsync pull {0} --from {1} --to {2}")
    accept_gaps = S(
        'if you can do without it: qsync accept {0:shell} --gaps --reason "…"',
        '若可以不要这段数据：qsync accept {0:shell} --gaps --reason "…"',
    )


class Doubts:
    """Each shows the command that settles it, or is a `Question`."""

    or_accept = S(
        '{0}. If that is as it should be: qsync accept {1:shell} --doubt {2}{3} --reason "…"',
        '{0}。若确属正常：qsync accept {1:shell} --doubt {2}{3} --reason "…"',
    )
    never_pulled = S(
        "{0} has never been pulled; run: qsync pull {0:shell}", "{0} 从未拉取；请运行：qsync pull {0:shell}"
    )
    gap = S("{0} {1}: {2}; {3}", "{0} {1}：{2}；{3}")
    more_gaps = S(
        "{0} has {1:more gap}; run: qsync pull {0:shell} --gaps",
        "{0} 另有 {1} 个缺口；请运行：qsync pull {0:shell} --gaps",
    )
    saved_early = S(
        "{0} was saved at {1}, so it has nothing later; export it again, and run: qsync pull {2:shell}",
        "{0} 保存于 {1}，不含此后的数据；请重新导出，再运行：qsync pull {2:shell}",
    )
    export_changed = S(
        "{0} has changed since it was pulled; run: qsync reconcile {1:shell} --pull",
        "{0} 在拉取后有变动；请运行：qsync reconcile {1:shell} --pull",
    )
    export_unreadable = S(
        "{0} Put the file back, and run: qsync reconcile {1:shell} --pull",
        "{0}请放回该文件，再运行：qsync reconcile {1:shell} --pull",
    )
    inputs_changed = S(
        "{0} was read before the last change to {1}; run: qsync reconcile {2:shell} --pull",
        "{1} 在 {0} 读取之后有变动；请运行：qsync reconcile {2:shell} --pull",
    )
    no_common_time = S(
        "the two sides haven't been read for the same time; run: qsync reconcile {0:shell} --pull",
        "两侧没有共同读取过的时段；请运行：qsync reconcile {0:shell} --pull",
    )
    half_delivered = S(
        "{0:document} in the target still lack detail rows; run: qsync deliver {1:shell} --yes",
        "目标中有 {0} 张单据还缺明细；请运行：qsync deliver {1:shell} --yes",
    )
    absent = S(
        "{0:row} of {1} didn't come in the last read; run: qsync reconcile {2:shell} --pull",
        "{1} 有 {0} 行在最近一次读取中未出现；请运行：qsync reconcile {2:shell} --pull",
    )
    reread_failed = S(
        "the reread of {0} didn't complete ({1}); run: qsync pull {0:shell} --gaps",
        "{0} 的重读未完成（{1}）；请运行：qsync pull {0:shell} --gaps",
    )
    all_pending = S(
        "nothing was compared, as every row is still pending; once `grace` has passed, run: qsync reconcile {0:shell} --pull",
        "数据都还在途，没有可比较的；宽限期过后请运行：qsync reconcile {0:shell} --pull",
    )
    gap_may_hide = S(
        'a gap may hide rows that are missing or extra; rerun it, or accept them: qsync accept {0:shell} --filter cause:target_gap,source_gap --reason "…"',
        '缺口中可能藏有漏单或多单；请重拉，或予以认可：qsync accept {0:shell} --filter cause:target_gap,source_gap --reason "…"',
    )
    unexplained = S(
        "the bridge is out by {0} {1}, which is a fault in qsync; report it with the output of: qsync reconcile {2:shell} --json",
        "差异调节的校验差为 {0} {1}，这是 qsync 自身的故障；请报告，并附上此命令的输出：qsync reconcile {2:shell} --json",
    )

    nothing_compared = Q(
        "nothing was compared, as a side has never had a row; check its request, its file and window.start",
        "有一侧从未有过数据，没有可比较的；请检查其请求、文件和 window.start",
    )
    closed = Q(
        "nothing was compared: neither side has a row in this time, as on a closed day",
        "两侧在此期间都没有数据（如休息日），没有可比较的",
    )
    all_outside = Q(
        "nothing was compared, as every row is outside `where`; check its values",
        "所有数据都在 `where` 之外，没有可比较的；请检查其取值",
    )
    field_unseen = Q("no row of the {0} has {1}; check its spelling", "{0}中没有任何一行含有 {1}；请检查拼写")
    flag_unseen = Q(
        "no row of {0} has {1}, which `deleted_when` names; check its spelling",
        "{0} 中没有任何一行含有 `deleted_when` 所指的 {1}；请检查拼写",
    )
    flag_spelling = Q(
        '`deleted_when` of {0} has {1} "{2}", which no row has, while rows with "{3}" still count; check its spelling',
        "{0} 的 `deleted_when` 写的是 {1}“{2}”，没有一行如此，而“{3}”的行仍被计入；请检查拼写",
    )
    where_unmatched = Q(
        'no row of the {0} has {1} "{2}", which `where` asks for, while rows with "{3}" have no partner; check its spelling',
        "{0}中没有 `where` 所写的 {1}“{2}”，而“{3}”的行在对方找不到；请检查拼写",
    )
    second_document = Q(
        "{0:key} in scope, such as {2}, also have a document outside the target's `where` ({1}); check that it is no second booking",
        "范围内有 {0} 个单号（如 {2}）在目标的 `where` 之外还有单据（{1}）；请确认不是重复入账",
    )
    opposite_document = Q(
        "{0:key} in scope, such as {2}, have a refund or a reversal outside the target's `where` ({1}); check that it doesn't cancel the booking",
        "范围内有 {0} 个单号（如 {2}）在目标的 `where` 之外有退款或冲销单据（{1}）；请确认原入账没有被冲掉",
    )
    booked_outside = Q(
        "{0:row}, such as {2}, are booked only outside the target's `where` ({1}), and so are left out; check that they are booked rightly",
        "有 {0} 行（如 {2}）只在目标的 `where` 之外入账（{1}），因而未参与对账；请确认入账无误",
    )
    same_in_parts = Q(
        "{0} is the same on each part as on the whole, so it is taken for a rate; if it should add up, set `as: sum`",
        "{0} 在每一笔拆分上都与整笔相同，已按比率处理；若应相加，请设置 `as: sum`",
    )
    balances_differ = Q(
        "the adjusted balances differ by {0}, which no row explains: the two sides may have opened with different balances",
        "调节后余额相差 {0}，且没有任何一行可以解释：两侧的期初余额可能不同",
    )
    undated = Q(
        "{0} has {1:row} with money and no readable date, so its balance at the end of this range isn't known",
        "{0} 有 {1} 行有金额却没有可识别的日期，因此无法确定其期末余额",
    )
    currency_marks = Q(
        "amounts are marked {0}, and would be added together; name the `currency`",
        "金额带有 {0} 多种币种符号，不能相加；请指定 `currency`",
    )
    input_starts = Q(
        "{0} is made from {1}, which is read only from {2}, so any earlier rows of it are left out",
        "{0} 取自 {1}，而后者只从 {2} 起读取，更早的数据未计入",
    )
    input_ends = Q(
        "{0} is made from {1}, which was saved at {2}, so any later rows of it are left out",
        "{0} 取自 {1}，而后者保存于 {2}，此后的数据未计入",
    )
    name_twice = Q(
        "rows of {0} have two values called {1}, and the query of {2} takes one of them",
        "{0} 的数据中有两个名为 {1} 的值，{2} 的查询只取其一",
    )
    rolling_export = Q(
        '{0} now begins on {1}, and lacks {2:earlier row}. If they were deleted: qsync accept {3:shell} --gaps --reason "…". Otherwise the export holds only the latest days, and they are kept',
        '{0} 现在从 {1} 开始，少了此前的 {2} 行。若确已删除：qsync accept {3:shell} --gaps --reason "…"。否则视为只导出最近几天，这些行将予保留',
    )
    unread_ahead = Q(
        "{0} can't be asked about the future ({1}), where a post-dated row could lie; set `time_is_stamp` if none can",
        "无法向 {0} 查询未来的日期（{1}），那里可能有后填日期的单据；若不可能，请设置 `time_is_stamp`",
    )
    unread_before = Q(
        "{0} can't be read before {1} ({2}), so an older document would go unseen",
        "无法读取 {0} 在 {1} 之前的数据（{2}），更早的单据无从发现",
    )


class Unfit:
    """Why two sides can't be compared at all."""

    day_or_month = S(
        "{0}: in {1}, {2} could have its day or its month first, and the other values don't settle it. Write the dates as 2026-03-02, or in a config compare them `as: time` with a `time_format`.",
        "{0}：{1} 列的 {2} 无法判断是日在前还是月在前，其他值也不能确定。请把日期写成 2026-03-02 的形式；或在配置中用 `as: time` 比较，并设置 `time_format`。",
    )
    file_lacks = S("{0} has no field {1}. {2}", "{0} 没有字段 {1}。{2}")


class Step:
    target_gap = S(
        "Rerun the target's gap: the row may be there, unread.", "重拉目标的缺口：该行可能已在其中，只是没读到。"
    )
    source_gap = S(
        "Rerun the source's gap: the row may be there, unread.", "重拉来源的缺口：该行可能已在其中，只是没读到。"
    )
    map_then_deliver = S("Map the value, then deliver the row.", "先补映射，再补单。")
    map = S("Map the value.", "请补映射。")
    deliver = S("Its value has a mapping now. Deliver the row.", "该值现已有映射，请补单。")
    refused = S("Fix what the target refused, then deliver the row again.", "先解决目标拒收的原因，再补单。")
    missing = S(
        "Recheck it, by reading both sides again. If it is still missing, deliver it or enter it in the target.",
        "先重读两侧重新核对；若仍缺失，请补单或在目标中录入。",
    )
    extra = S(
        "Find where it came from. If it is real, enter it in the source or accept it. If not, void it in the target.",
        "查明来由。确有其事则补录到来源或予以认可，否则在目标中作废。",
    )
    merged = S(
        "One document lists several keys. Set the target's key_separator to match them.",
        "一张单据列了多个单号。设置目标的 key_separator 即可对平。",
    )
    likely_present = S(
        "It may be booked without its key. Pair it by hand, or add a match rule.",
        "可能已入账但没填单号。请手工配对，或添加匹配规则。",
    )
    ambiguous = S("Several rows could be its partner. Pair it by hand.", "有多行可能与之对应，请手工配对。")
    half_in_scope = S(
        "It is booked, but only one side is inside `where`. Correct the row or the document, or widen `where`.",
        "已入账，但只有一侧在 `where` 范围内。请更正数据或单据，或放宽 `where`。",
    )
    unknown_key = S(
        "It lists a key that doesn't exist. Correct the list, then recheck.", "所列单号不存在。请更正后重新核对。"
    )
    split = S("The parts add up. Set `many` to match them.", "各笔合计相符。设置 `many` 即可对平。")
    replayed = S(
        "If it was only entered twice, void the surplus (see the keep-or-void list). If the money moved twice, refund it.",
        "若只是重复录入，作废多余的单据（见保留作废清单）；若款项确实重复收付，应予退还。",
    )
    paid_twice = S(
        "The money moved twice. Refund the surplus, or ask for it back.", "款项重复收付，请退还或追回多出的部分。"
    )
    conflicting = S(
        "The copies differ. Keep the one that agrees with the source, void the rest, and recheck.",
        "各单据内容不同。保留与来源一致的，作废其余，再重新核对。",
    )
    respelled_copy = S(
        "Void the copy with the altered key, and fix the program that wrote it. Then recheck.",
        "作废单号变形的那张，修正写入程序，再重新核对。",
    )
    altered = S(
        "Correct the target's key, and fix the program that wrote it, so that it leaves keys as they are.",
        "更正目标中的单号，并修正写入程序，使单号原样传递。",
    )
    value = S("Correct the target and recheck, or accept the difference.", "更正目标后重新核对，或认可该差异。")
    stale = S(
        "The source changed after it was written. Update the target, then recheck.",
        "写入之后来源有改动。请更新目标，再重新核对。",
    )
    timezone = S(
        "Check each connection's timezone, and the zone in which times are written to the target.",
        "检查各连接的 timezone，以及写入程序所用的时区。",
    )
    currency = S(
        "It was booked in another currency. Correct the target, then recheck.", "入账币种不对。请更正目标，再重新核对。"
    )
    scale = S(
        "One side is in other units. Correct it, or convert it with a computed field.",
        "两侧单位不同。请更正，或用计算字段换算。",
    )
    sign = S(
        "The sign is reversed. Correct it, or flip it with a computed field.",
        "正负相反。请更正，或用计算字段定正负。",
    )
    rounding = S("Accept the rounding, or set a tolerance.", "认可该尾差，或设置容差。")
    unreadable = S(
        "A value is no number, or is ambiguous. Correct it, or the template that computes it.",
        "取值不是数字或有歧义。请更正数据或计算它的模板。",
    )
    deleted = S("Void or disable it in the target, then recheck.", "在目标中作废或停用，再重新核对。")
    no_key = S(
        "Give the row its key, pair it, or leave such rows out with `where`.",
        "为该行补上单号、手工配对，或用 `where` 排除此类行。",
    )
    wait = S(
        "Nothing yet: it may still arrive, and a later pull will tell.",
        "暂无需处理：它可能还在途中，之后的拉取会见分晓。",
    )
    nothing = S("Nothing: this is no discrepancy.", "无需处理，这不是差异。")
