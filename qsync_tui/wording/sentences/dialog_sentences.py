"""What the dialogs of the screen ask, and what is said once they are answered."""

from qsync_tui.wording.messages import Sentence as S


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
        "It stays accepted until the setting or the facts change.", "在设置或事实变化之前，此认可一直有效。"
    )
    undo = S("Undo this?", "撤销此操作？")
    both_are_audited = S("The audit keeps both the action and its undoing.", "原操作和撤销都会留在操作记录中。")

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
    sums_are_compared = S("The two sides' sums are then compared.", "配对后将比较两侧的合计。")
    no_candidate = S("Its candidates are no longer there.", "候选单据已不存在。")
    pair_needs_two = S(
        "Mark rows that only the source has, and rows that only the target has.",
        "请同时标记仅来源有的行和仅目标有的行。",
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
    sign = S("Sign", "签认范围")
    all_of_them = S("all {0} together, or none", "全部 {0} 个一并签认")
    up_to = S("Up to", "至（不含）")
    period_means = S(
        "Shows the period's verdict, its statement of balances, what is brought forward, and its signatures.",
        "显示该期间的结论、余额调节表、上期结转和签认记录。",
    )
    until = S("Until", "挂账至")
    for_good = S("empty: for good; or a last day, such as 2026-04-15", "留空为永久认可；或填最后一天，如 2026-04-15")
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
    noted = S("Noted {0}.", "已备注 {0}。")
    paired = S("Paired {0} with {1}.", "已将 {0} 与 {1} 配对。")
    unpaired = S("Unpaired {0}.", "已撤销 {0} 的配对。")
    mapped = S("Mapped {0} → {1}.", "已映射 {0} → {1}。")
    undone = S("Undone: {0}", "已撤销：{0}")
    undone_on_screen = S("undone on the screen", "在界面上撤销")
    copied = S("Copied {0}", "已复制 {0}")
    exported = S("It lists {0:finding}.", "其中列出 {0} 条差异。")
    then_recheck = S("Once the surplus copies are voided, recheck them.", "作废多余的单据后，请重新核对。")
    nothing_sent = S("Nothing was sent.", "未发送任何内容。")
