"""What the keys of the screen are called, and its help."""

from qsync_tui.wording.messages import Sentence as S


class Press:
    """What a key does, in a word or two."""

    accept = S("accept", "认可")
    acknowledge = S("acknowledge", "知悉")
    apply = S("apply", "确定")
    ask_systems = S("ask now", "实时查询")
    back = S("back", "返回")
    bridge = S("bridge", "调节表")
    by_people = S("operators or all", "人工/全部")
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
    palette = S("all actions", "全部操作")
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
    reverse = S("reverse", "反向排序")
    save = S("save", "保存")
    seen = S("mark as seen", "标为已读")
    send = S("send", "发送")
    sign_off = S("sign off", "签认")
    period = S("period", "期间")
    approve = S("approve", "复核")
    refuse = S("refuse", "驳回")
    sort = S("sort", "排序")
    story = S("story", "详情")
    switch = S("switch", "切换")
    theme = S("theme", "主题")
    type_range = S("type a range", "输入时段")
    undo = S("undo", "撤销")
    add = S("add", "添加")
    set_up = S("set up", "开始设置")
    suggest = S("suggest", "建议设置")
    take = S("save these", "采用并保存")
    leave_out = S("leave one out", "去掉一项")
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
    changes = S("what is new or has cleared since you last looked", "上次查看以来新增和已消除的差异")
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
    pair = S("pair with a candidate, or pair the marked rows", "与候选单据配对，或配对已标记的行")
    palette = S("find any action by its name", "按名称查找任意操作")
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
    period = S("show a period: its statement of balances, and what is carried", "查看一个期间：余额调节表和上期结转")
    approve = S("look at a colleague's request, and approve it", "查看并复核同事的申请")
    refuse = S("refuse a request, or withdraw your own", "驳回申请，或撤回自己的申请")
    sign_off = S("sign a period off: rereads both sides, and needs a pass", "签认一个期间：重读两侧，结论须为通过")
    sort = S("sort by any column or field; S reverses", "按任意列或字段排序；S 反向")
    switch = S("show the next or the previous one of those named on top", "切换顶部所列的对象")
    theme = S("light or dark colours; it is remembered", "切换浅色或深色；下次沿用")
    add = S("add an API, a file, a table or a reconciliation", "添加接口、文件、数据表或对账")
    suggest = S("preview the settings that the rows suggest", "预览根据数据建议的设置")
    undo = S("undo your last accept, note, pair or map", "撤销上一次认可、备注、配对或映射")
    void_list = S("export which copy of each duplicate to keep or void", "导出重复单的保留作废清单")
    zoom = S("give the detail pane more room, or less", "放大或还原详情区")


class Guide:
    title = S("Help: {0}", "帮助：{0}")
    find_action = S("the name of an action, in English or Chinese", "输入操作名称，中英文均可")
    no_action = S("No action has that name.", "没有这个名称的操作。")
    everywhere = S("EVERYWHERE", "通用按键")
    card = S(
        "An open amount is the money of the open findings. Δ is the source's total less the target's. ↻ marks the last true figures, while a side is read or compared again.",
        "“未处理”后是未处理差异的金额。Δ 为来源合计减目标合计。↻ 表示正在读取或重新对账，显示的是上一次可靠的数字。",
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
        "Rows beyond the first for one key on each side of a reconciliation, and rows that a system served twice in one read. ! marks a rate that is over the alert's.",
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
        "The bridge leads from the source's total to the target's, for each currency and each value of `totals_by`. Accepted findings stay in it.",
        "从来源合计调节到目标合计，按币种及 `totals_by` 的各个取值分列。已认可的差异仍计入其中。",
    )
