"""The words of the screen."""

from qsync_tui.messages import Sentence as S


class Framing:
    connecting = S("Connecting…", "正在连接……")
    scheduler = S("● scheduler", "● 调度中")
    no_scheduler = S("○ no scheduler", "○ 未调度")
    read_only = S("read-only", "只读")
    left = S("{0} left", "还需 {0}")
    not_here = S("{0} {1}: not for what is selected. ? says more.", "{0} {1}：不适用于当前所选。按 ? 查看说明。")
    nothing_to_undo = S("Nothing done here is left to undo.", "没有可撤销的操作。")
    no_job = S("No job is running.", "没有进行中的任务。")
    too_small = S("The terminal is too small.", "终端窗口太小。")
    broke_down = S(
        "The screen broke down ({0}). Running jobs go on. Set QSYNC_DEBUG=1 to see where.",
        "界面出错退出（{0}），进行中的任务不受影响。设置 QSYNC_DEBUG=1 可查看出错位置。",
    )
    no_demo = S("The demo's engine couldn't start.", "演示引擎无法启动。")


class Title:
    overview = S("Overview", "总览")
    reconcile = S("Reconcile", "对账")
    windows = S("Windows", "窗口")
    duplicates = S("Duplicates", "重复")
    dupes = S("Dupes", "重复")
    unmapped = S("Unmapped", "未映射")
    runs = S("Runs", "记录")
    alerts = S("Alerts", "告警")
    bridge = S("Bridge", "调节表")
    strategies = S("{0:strategy|strategies}", "{0} 个方案")
    next_steps = S("Next, by money", "待办（按金额）")
    totals = S("Totals; a difference is source − target", "分项合计（差额 = 来源 − 目标）")
    duplicate_rates = S("Duplicate rates", "重复率")
    no_mapping = S("Values with no mapping", "没有映射的值")
    all_runs = S("Runs, and what operators did", "运行与操作记录")
    by_people = S("What operators did", "人工操作记录")
    schedules = S("Schedules", "调度")
    pages = S("Pages of {0} {1}", "{0} {1} 的分页")
    changes = S("{0} since {1}", "{0} 自 {1} 以来的变化")


class About:
    overview = S(
        "Each reconciliation's verdict, how completely each strategy was read, and what to do next. Each step shows how many findings it would clear, and their money.",
        "各对账的结论、各方案读取是否完整，以及待办事项。每项待办列出能消除的差异条数和金额。",
    )
    reconcile = S(
        "Open findings, largest first. An amount is the source's less the target's. Actions take the marked rows, or ask whether you mean this row or all that the filter lists.",
        "未处理的差异，金额大的在前。金额 = 来源 − 目标。操作针对已标记的行；没有标记时，可选择当前行或筛选出的全部。",
    )
    windows = S(
        "A strategy's time, window by window: gaps first, then the newest. Pages and rows are received/expected.",
        "按窗口列出方案的读取情况：缺口在前，其余从新到旧。页数和行数为 实收/应收。",
    )
    duplicates = S(
        "Rows beyond the first for one key on each side of a reconciliation, and rows that a system served twice in one pass. ! is over the alert's rate.",
        "对账各侧同一单号多出的行，以及接口在同一遍读取中重复返回的行。! 表示超过告警阈值。",
    )
    unmapped = S(
        "Values that no mapping table has, and the findings that each explains.",
        "映射表中没有的值，以及由此产生的差异。",
    )
    runs = S(
        "Every pull, reconciliation and delivery, and who accepted, mapped or noted what.",
        "每次拉取、对账、补单，以及谁做了认可、映射或备注。",
    )
    alerts = S("Open and cleared alerts, and each schedule.", "未消除和已消除的告警，以及各项调度。")
    bridge = S(
        "The walk from the source's total to the target's, for each currency and each value of `totals_by`. Accepted findings stay in it.",
        "从来源合计调节到目标合计，按币种及 `totals_by` 的各个取值分列。已认可的差异仍计入其中。",
    )


class Press:
    """What a key does, in a word or two."""

    accept = S("accept", "认可")
    acknowledge = S("acknowledge", "知悉")
    all_runs = S("all runs", "全部记录")
    apply = S("apply", "确定")
    ask_systems = S("ask now", "实时查询")
    back = S("back", "返回")
    bridge = S("bridge", "调节表")
    by_people = S("operators only", "只看人工")
    cancel = S("cancel", "取消")
    cancel_job = S("cancel job", "取消任务")
    changes = S("changes", "变化")
    choose = S("choose", "选择")
    clear = S("clear", "清空")
    close = S("close", "关闭")
    columns = S("columns", "列")
    complete = S("complete", "补全")
    copy = S("copy", "复制")
    copy_json = S("copy JSON", "复制 JSON")
    copy_request = S("copy request", "复制请求")
    deliver = S("deliver", "补单")
    earlier = S("earlier", "历史")
    export = S("export", "导出")
    filter = S("filter", "筛选")
    find = S("find", "查找")
    go_ahead = S("go ahead", "确定")
    group = S("group", "分组")
    help = S("help", "帮助")
    its_rows = S("its rows", "明细")
    list_new = S("list the new", "列出新增")
    map = S("map", "映射")
    mark = S("mark", "标记")
    mark_all = S("mark all", "全选")
    move = S("move", "移动")
    next_field = S("next field", "下一项")
    note = S("note", "备注")
    open = S("open", "打开")
    other_list = S("other list", "切换列表")
    pages = S("pages", "分页")
    pair = S("pair", "配对")
    pause = S("pause", "暂停")
    preview = S("preview", "预览")
    pull = S("pull", "拉取")
    quit = S("quit", "退出")
    range = S("range", "重拉时段")
    raw_rows = S("raw rows", "原始数据")
    recheck = S("recheck", "重新核对")
    reopen = S("reopen", "撤销认可")
    rerun = S("rerun", "重拉")
    resume = S("resume", "恢复")
    save = S("save", "保存")
    scroll = S("scroll", "滚动")
    seen = S("mark as seen", "标为已读")
    send = S("send", "发送")
    sign_off = S("sign off", "签认")
    sort = S("sort", "排序")
    story = S("story", "详情")
    switch = S("switch", "切换")
    type_range = S("type a range", "输入时段")
    undo = S("undo", "撤销")
    unpair = S("unpair", "撤销配对")
    void_list = S("void list", "作废清单")
    windows = S("windows", "窗口")
    zoom = S("zoom", "放大")


class Does:
    """What a key does, as the help says it."""

    accept = S("accept, with a reason; on an accepted row, reopen", "填写理由后认可；对已认可的行则撤销认可")
    accept_gaps = S("accept the gap, with a reason", "填写理由后认可该缺口")
    accept_step = S("accept these findings, this gap or this doubt", "认可所选的差异、缺口或疑点")
    acknowledge = S("say that someone is on it; it stays open", "表示已有人处理；告警仍保持未消除")
    back = S("back to where you came from, or the overview", "返回上一个面板或总览")
    back_in_list = S("unmark, or go back to the list before", "取消标记，或返回上一个列表")
    bridge = S("the bridge from source total to target total", "调节表：从来源合计到目标合计")
    by_people = S("show only what operators did, or everything", "只看人工操作，或查看全部")
    cancel_job = S("cancel a running job", "取消进行中的任务")
    changes = S("what is new or resolved since you last looked", "上次查看以来新增和已消除的差异")
    columns = S("show or hide a field of the rows as a column", "把数据中的字段显示为一列，或隐藏")
    copy_key = S("copy the key, over SSH too", "复制单号（SSH 下也可用）")
    copy_value = S("copy the value", "复制该值")
    deliver = S("deliver missing rows: a preview, then y sends", "补单：先预览，按 y 才发送")
    deliver_group = S("deliver these missing rows, after a preview", "为这些漏单补单（先预览）")
    export = S("export what is marked or listed, or the whole report", "导出已标记或筛选出的行，或完整报告")
    export_report = S("export a reconciliation's report", "导出对账报告")
    filter = S("filter, as below; Tab completes", "筛选（写法见下），Tab 补全")
    find = S("find a key or a value in all that was read", "在已读取的全部数据中查找单号或值")
    group = S("group by any field, with counts and sums", "按任意字段分组，显示条数和金额")
    map = S("give the unmapped value its code", "为未映射的值指定编码")
    map_finding = S("map the value that held this row back", "为导致漏单的值补映射")
    mark = S("mark a row; * marks all that are listed", "标记一行；* 标记列出的全部")
    mark_alerts = S("mark alerts to acknowledge together", "标记多条告警，一并知悉")
    mark_windows = S("mark windows to rerun or accept together", "标记多个窗口，一并重拉或认可")
    move = S("move; PgUp, PgDn, Home and End go further", "上下移动；PgUp、PgDn、Home、End 翻页")
    note = S("leave a note and an owner for the next shift", "给下一班留备注、指定负责人")
    note_group = S("leave a note and an owner on these findings", "为这些差异留备注、指定负责人")
    open_duplicates = S("list the duplicates, or the window that had repeats", "列出重复单，或出现重复的窗口")
    open_finding = S("the key's whole story; on a group, its rows", "查看该单号的来龙去脉；在分组上则看明细")
    open_line = S("list the rows of this line", "列出该调节项的明细")
    open_step = S("open the step: its findings, window, value or alert", "打开待办对应的差异、窗口、值或告警")
    open_windows = S("the strategy's windows", "查看该方案的窗口")
    other_list = S("move to the other list", "切换到另一个列表")
    pages = S("each request that read this window", "查看读取该窗口的每一次请求")
    pair = S("pair with a candidate, or pair the two marked rows", "与候选单据配对，或配对已标记的两行")
    panels = S("go to a panel", "切换面板")
    pause = S("pause or resume its schedule", "暂停或恢复其调度")
    pull = S("pull every strategy up to now", "把所有方案拉取到当前时间")
    quit = S("quit; running jobs go on", "退出；进行中的任务不受影响")
    recheck = S("read both sides again, or rerun the gap that hides it", "重新核对：重读两侧，或重拉导致该差异的缺口")
    rerun_gap = S("rerun the gap", "重拉缺口")
    rerun_range = S("rerun a range of time that you type", "输入一个时段并重拉")
    rerun_strategy = S("rerun its gaps, or a range of time that you type", "重拉其缺口，或输入一个时段")
    rerun_windows = S("rerun the marked windows, or this one", "重拉已标记的窗口或当前窗口")
    rows_with_it = S("find the rows that have the value", "查找含有该值的行")
    sign_off = S("sign a period off: rereads both sides, and needs a pass", "签认一个期间：重读两侧，结论须为通过")
    sort = S("sort by any column or field; S reverses", "按任意列或字段排序；S 反向")
    switch = S("show the next or the previous one of those named on top", "切换顶部所列的对象")
    undo = S("undo your last accept, pair or map", "撤销上一次认可、配对或映射")
    void_list = S("export which copy of each duplicate to keep or void", "导出重复单的保留作废清单")
    zoom = S("give the detail pane more room, or less", "放大或还原详情区")


class Guide:
    title = S("Help: {0}", "帮助：{0}")
    everywhere = S("EVERYWHERE", "通用按键")
    card = S(
        "Beside a verdict is the money of its open findings. Δ is the source's total less the target's. ↻ marks the last true figures, while a side is read or compared again.",
        "结论右侧是未处理差异的金额。Δ 为来源合计减目标合计。↻ 表示正在读取或重新对账，显示的是上一次可靠的数字。",
    )
    marks = S(
        "+ new since you last looked   ≈ accepted   ✎ has a note   ● marked",
        "+ 上次查看后新增   ≈ 已认可   ✎ 有备注   ● 已标记",
    )
    filters = S("FILTERS", "筛选写法")
    filter_example = S("such as  kind:missing amount>1000", "例如  kind:漏单 amount>1000")
    filter_all = S("all terms must hold", "须同时满足；也可写 kind:漏单")
    filter_field = S("any field; a comma is or, * is anything", "任意字段；逗号为或，* 为通配")
    filter_compare = S("an amount goes by its size", "金额按绝对值比较")
    filter_state = S("by state", "未处理、已认可、新增")
    filter_not = S("not li's; nobody's", "不归 li 负责；无人负责")
    filter_word = S("anywhere in a key, an owner or a note", "单号、负责人或备注中含此文字")
    filter_other_lines = S("lines that are no findings", "不属于差异的行")


class Col:
    """Headings and short states that only the screen has."""

    age = S("Age", "账龄")
    asked_for = S("Asked for", "请求时段")
    cleared = S("cleared", "已消除")
    counting = S("Counting", "统计口径")
    duplicates = S("Duplicates", "重复率")
    everything = S("All", "全部")
    first_seen = S("First seen", "首次出现")
    milliseconds = S("ms", "毫秒")
    new = S("new", "新增")
    open = S("Open", "未处理")
    page = S("Page", "页")
    pages = S("Pages", "页数")
    passes = S("Passes", "遍数")
    raised = S("open", "未处理")
    rate = S("Rate", "重复率")
    read_pass = S("Pass", "遍")
    repeats = S("Repeats", "重复")
    resolved = S("resolved", "已消除")
    seen = S("seen", "已知悉")
    seen_and_done = S("Seen and done", "情况与处理")
    served = S("Served", "返回")
    size = S("Size", "每页")
    started = S("Started", "开始")
    surplus = S("Surplus", "多出")
    total = S("Total", "总数")
    unmapped = S("Unmapped", "未映射")
    value = S("Value", "值")
    window = S("Window", "窗口")


class Say:
    just = S("{0}", "{0}")
    worth = S("{0} ({1})", "{0}（{1}）")
    kind_and_cause = S("{0} ({1})", "{0}（{1}）")
    findings = S("{0:finding}", "{0} 条差异")
    rows = S("{0:row}", "{0} 行")
    gaps = S("{0:gap}", "{0} 个缺口")
    unmapped = S("{0:unmapped value}", "{0} 个未映射值")
    repeating = S("{0} with duplicates", "{0} 个有重复")
    requests = S("{0:request}", "{0} 次请求")
    errors = S("{0:error}", "{0} 次出错")
    new = S("{0} new", "新增 {0}")
    changed = S("{0} changed", "变更 {0}")
    same = S("{0} same", "未变 {0}")
    more = S("… and {0} more", "……另有 {0} 项")
    no_mapping = S('{0} "{1}" has no mapping', "{0}“{1}”没有映射")


class Card:
    as_of = S("as of {0}", "截至 {0}")
    updating = S("as of {0}, updating", "截至 {0}，更新中")
    out_of_date = S("out of date since {0}", "自 {0} 起未能更新")
    reading = S("reading…", "读取中……")
    comparing = S("comparing…", "对账中……")
    nothing_open = S("no open finding", "没有未处理的差异")
    also_in = S("also {0}", "另有 {0}")
    since = S("since {0}: ", "自 {0} 以来：")
    new = S("{0} new", "新增 {0}")
    resolved = S("{0} resolved", "已消除 {0}")
    open = S(" open", " 条未处理")
    lines = S(" listed", " 条")
    accepted = S("{0} accepted", "已认可 {0}")
    marked = S("{0} marked", "已标记 {0}")
    no_filter = S("all findings", "全部差异")
    largest_groups = S("only the largest {0} groups", "仅列出最大的 {0} 组")
    more = S(
        "… and {0} more, of which {1} don't pass: 2 shows each", "……另有 {0} 个对账，其中 {1} 个未通过；按 2 逐个查看"
    )


class Empty:
    strategies = S(
        "No strategy is configured yet. Add one to the config; it shows here when you save.",
        "尚未配置方案。在配置文件中添加并保存后即显示在此。",
    )
    reconciliations = S(
        "No reconciliation is configured. Add `reconciliations:` to compare two strategies.",
        "尚未配置对账。添加 `reconciliations:` 即可比较两个方案。",
    )
    steps = S("✓ Nothing needs attention.", "✓ 没有待办事项。")
    steps_to_come = S("Reading. What needs you will show here.", "正在读取，待办事项稍后显示在此。")
    findings = S("No findings.", "没有差异。")
    findings_to_come = S(
        "The findings show here once both sides have been read and compared.", "两侧读取并对账完成后，结果显示在此。"
    )
    nothing_fits = S(
        "No finding fits this filter. / changes it, and Esc goes back.",
        "没有符合条件的差异。按 / 修改条件，按 Esc 返回。",
    )
    changes = S("Nothing is new, and nothing was resolved.", "没有新增或已消除的差异。")
    bridge = S(
        "There is no bridge without money. Name each side's `amount` in the config.",
        "没有金额就没有调节表。请在配置中为两侧指定 `amount`。",
    )
    windows = S("Nothing has been pulled yet. Press u to pull.", "尚未拉取。按 u 拉取。")
    pages = S(
        "No pages: it was a file, or `retention` has dropped them.",
        "没有分页记录：数据来自文件，或已按 `retention` 清理。",
    )
    unmapped = S(
        "✓ Every value has a mapping. A strategy's `mapped` setting names the fields to watch.",
        "✓ 所有值都有映射。方案的 `mapped` 设置指定要检查的字段。",
    )
    runs = S("Nothing has run yet. Press u to pull.", "还没有运行记录。按 u 拉取。")
    alerts = S("✓ No alert has been raised.", "✓ 没有告警。")


class Pane:
    """Under a list, about its selected row."""

    no_row = S("none", "无")
    candidate = S("CANDIDATE", "候选")
    candidates = S("{0:candidate} to pair it with:", "可配对的候选单据 {0} 张：")
    all_share = S("The {0} like it share: ", "同类 {0} 条的共同点：")
    setting = S("If they are right, this setting matches them: ", "若都属正常，可用此设置对平：")
    listed_elsewhere = S(
        "{0} of the line's {1} are listed under their source's currency or value.",
        "该项 {1} 行中有 {0} 行列在其来源一侧的币种或分项之下。",
    )
    only_the_largest = S("The smallest {0} of the line's {1} aren't listed.", "该项 {1} 行中金额最小的 {0} 行未列出。")
    proven = S("Proven complete: nothing odd was seen.", "已证实完整，未见异常。")
    not_over = S(
        "Read so far. It is read again until it has ended at the source.",
        "已读到当前；该时段在来源结束之前会继续重读。",
    )
    side_by_key = S("{0} by {1}", "{0}，按 {1}")
    in_a_pass = S("repeats in a pass", "同一遍中重复返回")
    surplus = S(
        "Rows beyond the first for one reconciliation key. Enter lists them.", "同一对账单号多出的行。按回车列出。"
    )
    repeats = S(
        "Served twice in one pass. A repeat across pages is staged only once.",
        "同一遍读取中返回了两次。跨页重复的行只保存一次。",
    )
    no_repeats = S(
        "No key came twice within a pass. Overlap and reruns don't count.",
        "同一遍读取中没有重复的单号。窗口重叠和重拉不计在内。",
    )
    latest = S("Latest: ", "最近一次：")
    not_in_table = S('"{0}" is not in the table {1}.', "映射表 {1} 中没有“{0}”。")
    run = S("run {0}: ", "第 {0} 次运行：")
    lag = S("lag", "滞后")
    latency = S("latency", "响应")
    errors = S("errors", "出错")
    cleared_at = S(" Cleared {0}.", " {0} 已消除。")


class Meaning:
    """Of each line of the bridge, by its kind."""

    missing = S("in the source, not in the target", "来源有，目标没有")
    duplicate = S("copies beyond the first", "同一单号多出的单据")
    altered_key = S("booked under a respelled key", "已入账，但单号写法不同")
    mismatch = S("on both sides, and not alike", "两侧都有，但不一致")
    extra = S("in the target, not in the source", "目标有，来源没有")
    deleted = S("deleted at the source, live in the target", "来源已删除，目标仍有效")
    no_key = S("rows with no key and no partner", "没有单号，也未能配对")
    pending = S("too recent to have arrived", "刚发生，尚在途中")
    out_of_scope = S("outside `where`", "不在 `where` 范围内")
    tolerance = S("matched, within tolerance", "已对平，差额在容差之内")
    timing = S("matched, with one side outside the range", "已对平，但一侧在期间之外")
    moved = S("matched, but totalled elsewhere", "已对平，但两侧归属不同")
    matched = S("matched in another shape", "以其他形式对平")


class Ask:
    """Dialogs."""

    failed = S("That didn't work", "操作未成功")
    working = S("Working… Esc stops waiting.", "处理中……按 Esc 不再等待。")
    narrow = S("type to narrow the list", "输入文字可缩小范围")
    goes_on = S("It goes on if you leave, or the terminal closes.", "离开此处或关闭终端，任务仍会继续。")
    which_job = S("Which job?", "哪个任务？")
    cancel_job = S("Cancel this job?", "取消此任务？")
    finished_is_kept = S("What has finished is kept.", "已完成的部分会保留。")

    which = S("Which", "范围")
    this_one = S("this one", "仅此一条")
    all_listed = S("all {0} listed", "筛选出的全部 {0} 条")
    marked = S("the {0} marked", "已标记的 {0} 条")
    whole_group = S("the {0} of this group", "本组 {0} 条")
    largest = S("The largest is {0}, at {1}", "最大的一条是 {0}，金额 {1}")
    nothing = S("No finding is chosen.", "没有选中任何差异。")
    none_open = S("None of these is an open finding.", "所选内容中没有未处理的差异。")
    changed_meanwhile = S(
        "These findings have changed meanwhile, so nothing was done. Look at them again.",
        "这些差异刚刚有变化，未作任何处理。请再看一遍。",
    )

    reason = S("Reason", "理由")
    accept_in = S("Accept in {0}", "认可 {0} 的差异")
    why_all_right = S("why this is all right", "为什么可以认可")
    accepting_means = S(
        "They stay listed and stop counting. Your name and reason go on the report.",
        "认可后仍会列出，但不再影响结论。经办人和理由会写入报告。",
    )
    reopen_in = S("Reopen in {0}", "撤销 {0} 的认可")
    why_reopened = S("why it counts again", "为什么要撤销")
    accept_gaps = S("Accept {0} of {1}", "认可 {1} 的 {0}")
    accepting_a_gap_means = S(
        "Rows there may be missing, unseen. Your name and reason go on the report.",
        "其中可能有未读到的行。经办人和理由会写入报告。",
    )
    doubt_in = S("In doubt in {0}", "{0} 的疑点")
    accept_doubt = S("Accept the doubt in {0}", "认可 {0} 的疑点")
    accepting_a_doubt_means = S(
        "Your word holds until the setting or the facts change.", "在设置或事实变化之前，此认可一直有效。"
    )
    undo = S("Undo this?", "撤销此操作？")
    both_are_audited = S("The audit keeps both it and its undoing.", "原操作和撤销都会留在操作记录中。")

    note_in = S("Note in {0}", "备注 {0} 的差异")
    for_next_shift = S("what the next shift should know", "下一班需要知道的情况")
    who_is_on_it = S("who is on it", "由谁跟进")
    replaces_notes = S(
        "Notes or owners are on {0} of them already. What you type replaces those.",
        "其中 {0} 条已有备注或负责人，将被所填内容替换。",
    )
    dash_removes = S("An empty line leaves them, and - takes them away.", "留空则保持不变，填 - 则清除。")
    note_or_owner = S("Type a note or an owner.", "请填写备注或负责人。")

    pair_in = S("Pair by hand in {0}", "在 {0} 中手工配对")
    with_ = S("With", "配对对象")
    same_booking = S("the same booking", "确认为同一笔")
    amounts_differ = S("The amounts differ, so the pair will be a mismatch.", "两侧金额不同，配对后将成为一条不一致。")
    has_rivals = S(
        "Other rows fit as well, and a wrong pair hides two errors.", "还有其他行同样符合；配错一对会掩盖两处差错。"
    )
    no_candidate = S("Its candidates are no longer there.", "候选单据已不存在。")
    pair_needs_two = S(
        "Mark one row that only the source has, and one that only the target has.",
        "请标记一条仅来源有的行和一条仅目标有的行。",
    )
    unpair = S("Unpair {0}?", "撤销 {0} 的配对？")

    map_in = S('Map "{0}" in {1}', "在 {1} 中映射“{0}”")
    code = S("Code", "编码")
    target_calls_it = S("what the target calls it", "目标系统中的编码")
    in_rows = S("It is in {0:row}.", "共 {0} 行含有此值。")
    explains = S("It explains {0}. Mapping sends nothing.", "由此产生 {0}。映射本身不会发送任何内容。")
    closest = S("Closest known: ", "相近的已有映射：")
    adds_to = S("Adds to {0}: ", "将写入 {0}：")
    mapped_already = S("Its values all have mappings now.", "该行的值现已全部有映射。")

    pull = S("Pull up to now?", "拉取到当前时间？")
    rerun = S("Rerun {0}?", "重拉 {0}？")
    rerun_range = S("Rerun a range of {0}", "重拉 {0} 的一个时段")
    time_examples = S("2026-03-02, 2026-03-02 14:30 or -2h", "2026-03-02、2026-03-02 14:30 或 -2h")
    now = S("now", "现在")
    recheck_in = S("Recheck in {0}", "重新核对 {0} 的差异")
    rechecking_means = S(
        "Rereads the source around them, and the target from there to now.",
        "重读来源中这些行前后的数据，以及目标自那时至今的数据。",
    )

    no_delivery = S(
        "{0} has no delivery. Add one under `deliveries:` in the config, or enter the rows by hand.",
        "{0} 没有补单配置。请在配置文件的 `deliveries:` 下添加，或手工录入。",
    )
    which_delivery = S("Which delivery?", "用哪个补单配置？")
    deliver_by = S("Deliver by {0}", "用 {0} 补单")
    none_missing = S("Only missing rows can be delivered, and none is chosen.", "只有漏单可以补单，所选内容中没有。")
    previewing_means = S(
        "Reads both systems again and shows what would go. Nothing is sent yet.",
        "先重读两侧系统并列出将发送的内容，此时不会发送。",
    )
    nothing_to_send = S("Nothing can be sent", "没有可发送的行")
    send = S("Send {0} to {1}?", "向 {1} 发送 {0}？")
    cant_be_undone = S("This can't be undone.", "发送后无法撤销。")
    switch_on = S("Switch {0} on?", "开启 {0}？")
    writes_unwatched = S(
        "From now on it writes to the target on its crontab, with nobody watching.",
        "此后它会按 crontab 自动写入目标，无人值守。",
    )

    which_reconciliation = S("Which reconciliation?", "哪个对账？")
    export_of = S("Export {0}", "导出 {0}")
    file = S("File", "文件")
    the_start = S("the start", "最初")
    as_far_as_read = S("as far as was read", "已读取到的时间")
    reread = S("Reread", "重读")
    as_staged = S("no", "不重读")
    both_sides_first = S("both sides first", "先重读两侧")
    whole_report = S("The whole report.", "完整报告。")
    report_formats = S(
        "Name it .xlsx for a workbook, .html for a page, or .csv.",
        "文件名以 .xlsx（工作簿）、.html（网页）或 .csv 结尾。",
    )
    replace_file = S("Replace the file?", "覆盖该文件？")
    another_name = S("That file exists. Give another name.", "该文件已存在，请换一个文件名。")
    void_list = S("Export a keep-or-void list", "导出保留作废清单")
    void_list_means = S(
        "Each copy with its id, time and amount, and whether to keep it.",
        "列出每张单据的 id、时间、金额，以及应保留还是作废。",
    )
    no_duplicates = S("None of these is a duplicate.", "所选内容中没有重复单。")
    sign_off = S("Sign off {0}", "签认 {0}")
    what_is_signed = S("such as: March close", "例如：3 月月结")
    signing_means = S(
        "Rereads both sides, and signs in your name only if the period passes. The end is not included. A later change to the period raises an alert.",
        "重读两侧，仅当该期间结论为通过时以你的名义签认。不含截止时间。签认后该期间若有变动会触发告警。",
    )

    find = S("Find", "查找")
    what_to_find = S("a key, part of one, a value, or amount=12.50", "单号、单号的一部分、某个值，或 amount=12.50")
    not_found = S("Not found", "未找到")
    matches = S("{0} keys match", "{0} 个单号符合")
    first_matches = S("The first {0} keys that match; there may be more", "符合的前 {0} 个单号（可能还有更多）")
    as_sent = S("{0} as sent", "{0} 的原始数据")

    group_by = S("Group by", "分组依据")
    sort_by = S("Sort by", "排序依据")
    show_or_hide = S("Show or hide a column", "显示或隐藏一列")
    a_field = S("a field of the rows", "数据中的字段")


class Done:
    accepted = S("Accepted {0}.", "已认可 {0}。")
    reopened = S("Reopened {0}.", "已撤销认可：{0}。")
    paired = S("Paired {0} with {1}.", "已将 {0} 与 {1} 配对。")
    unpaired = S("Unpaired {0}.", "已撤销 {0} 的配对。")
    mapped = S("Mapped {0} → {1}.", "已映射 {0} → {1}。")
    undone = S("Undone: {0}", "已撤销：{0}")
    undone_on_screen = S("undone on the screen", "在界面上撤销")
    copied = S("Copied {0}", "已复制 {0}")
    exported = S("It lists {0:finding}.", "其中列出 {0} 条差异。")
    then_recheck = S("Once the surplus copies are voided, recheck them.", "作废多余的单据后，请重新核对。")
    nothing_sent = S("Nothing was sent.", "未发送任何内容。")
