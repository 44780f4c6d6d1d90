"""The words of the screen's frame and panels."""

from qsync_tui.wording.messages import Sentence as S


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


class Col:
    """Headings and short states that only the screen has."""

    age = S("Age", "账龄")
    asked_for = S("Asked for", "请求时段")
    clears = S("Clears", "可消除")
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
    passes = S("Reads", "遍数")
    raised = S("open", "未处理")
    rate = S("Rate", "重复率")
    read_pass = S("Read", "遍")
    repeats = S("Repeats", "重复")
    seen = S("seen", "已知悉")
    seen_and_done = S("Seen and done", "情况与处理")
    served = S("Served", "返回")
    size = S("Size", "每页")
    started = S("Started", "开始")
    step = S("Step", "事项")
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
    open_money = S("open ", "未处理 ")
    also_in = S("also {0}", "另有 {0}")
    since = S("since {0}: ", "自 {0} 以来：")
    new = S("{0} new", "新增 {0}")
    resolved = S("{0} cleared", "已消除 {0}")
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
        "No strategy is configured yet. + adds one.",
        "尚未配置方案。按 + 添加。",
    )
    reconciliations = S(
        "No reconciliation is configured. + adds one.",
        "尚未配置对账。按 + 添加。",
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
    changes = S("Nothing is new, and nothing has cleared.", "没有新增或已消除的差异。")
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
    may_be_a_habit = S("If they are right, a setting may match them. ", "若都属正常，也许可用设置对平。")
    listed_elsewhere = S(
        "{0} of the line's {1} are listed under their source's currency or value.",
        "该项 {1} 行中有 {0} 行列在其来源一侧的币种或分项之下。",
    )
    only_the_largest = S("The smallest {0} of the line's {1} aren't listed.", "该项 {1} 行中金额最小的 {0} 行未列出。")
    proven = S("Proven complete: nothing odd was seen.", "已证明完整，未见异常。")
    not_over = S(
        "Read so far. It is read again until it has ended at the source.",
        "已读到当前；该时段在来源结束之前会继续重读。",
    )
    side_by_key = S("{0} by {1}", "{0}，按 {1}")
    in_a_pass = S("repeats in a read", "同一遍中重复返回")
    surplus = S(
        "Rows beyond the first for one reconciliation key. Enter lists them.", "同一对账单号多出的行。按回车列出。"
    )
    repeats = S(
        "Served twice in one read. A repeat across pages is stored only once.",
        "同一遍读取中返回了两次。跨页重复的行只保存一次。",
    )
    no_repeats = S(
        "No key came twice within one read. Overlap and reruns don't count.",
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
    altered_key = S("booked under another spelling of its key", "已入账，但单号写法不同")
    mismatch = S("on both sides, and not alike", "两侧都有，但不一致")
    extra = S("in the target, not in the source", "目标有，来源没有")
    deleted = S("deleted at the source, live in the target", "来源已删除，目标仍有效")
    no_key = S("rows with no key and no partner", "没有单号，也未能配对")
    pending = S("too recent to have arrived", "刚发生，尚在途中")
    out_of_scope = S("outside `where`", "不在 `where` 范围内")
    tolerance = S("matched, within tolerance", "已对平，差额在容差之内")
    fee = S("taken from the source's amount, by a match rule", "按匹配规则从来源金额中扣除")
    timing = S("matched, with one side outside the range", "已对平，但一侧在期间之外")
    moved = S("matched, but totalled elsewhere", "已对平，但两侧归属不同")
    matched = S("matched in another shape", "以其他形式对平")
