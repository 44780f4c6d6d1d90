"""What the commands print."""

from qsync_tui.wording.messages import Sentence as S


class Result:
    starting = S("starting", "正在启动")
    windows_done = S("window {0}/{1}, {2:row}", "窗口 {0}/{1}，{2} 行")
    rows_done = S("row {0}/{1}", "第 {0}/{1} 行")
    pulled = S("{0:window}; {1} new, {2} changed, {3} unchanged", "{0} 个窗口；新增 {1}、变更 {2}、未变 {3}")
    deleted = S("{0} deleted", "删除 {0}")
    late = S("{0} late", "迟到 {0}")
    effect = S("findings: {0} cleared, {1} new, {2} remain", "差异：已消除 {0}，新增 {1}，剩余 {2}")
    rerun_gaps = S(
        "Once the cause is gone, run: qsync pull {0} --gaps",
        "原因排除之后，请运行：qsync pull {0} --gaps",
    )
    more_in_status = S("… and {0} more: see `qsync status`", "……另有 {0} 项，见 `qsync status`")
    more_in_export = S("… and {0} more: use --export or --json", "……另有 {0} 项，请用 --export 或 --json 查看")
    more_in_json = S("… and {0} more: use --json", "……另有 {0} 项，请用 --json 查看")
    more_in_preview = S(
        "… and {0} more: `qsync deliver` previews them all", "……另有 {0} 行，`qsync deliver` 可全部预览"
    )
    digest = S("Signed off. Digest of the rows: {0}", "已签认。数据摘要：{0}")
    not_signed = S(
        "Not signed, and no file written: only a pass can be signed. Settle what is open above, and sign again.",
        "未签认，也未写入文件：只有结论为通过时才能签认。请处理上面的差异和疑点后重新签认。",
    )
    would_send = S("Preview: {0:row}{1} would be sent to {2}.", "预览：将向 {2} 发送 {0} 行{1}。")
    sent = S("{0} sent{1} to {2}.", "已向 {2} 发送 {0} 行{1}。")
    waiting = S("waiting", "等待中")
    left = S("{0} more are over max_rows, and wait for the next run.", "另有 {0} 行超出 max_rows，留待下次运行。")
    plan = S("Plan {0}", "计划 {0}")
    how_to_send = S(
        "Nothing was sent. To send just these: qsync deliver {0} --plan {1} --yes",
        "尚未发送。只发送以上内容：qsync deliver {0} --plan {1} --yes",
    )
    marked_done = S("Marked {0:key} as done.", "已将 {0} 个单号标为完成。")
    windows = S("{0:window}", "{0} 个窗口")
    last_window = S("… and {0} more: the last is {1}", "……另有 {0} 个，最后一个是 {1}")
    valid = S("{0} is valid.", "{0} 有效。")
    by_hand_only = S("by hand only", "仅手工运行")
    probed = S("{0:row} from ", "{0} 行，来自 ")
    likely = S("Likely settings: {0}", "建议设置：{0}")
    no_rows = S(
        "No rows in the first or the latest windows. Check window.start and the filters.",
        "最早和最近的窗口都没有数据。请检查 window.start 和筛选参数。",
    )
    unknown_suffix = S(
        "Can't tell what to write to {0}. End its name in one of {1}.", "无法判断 {0} 的格式。文件名请以 {1} 之一结尾。"
    )
    no_folder = S(
        "Can't write {0}: its folder is missing or read-only. Choose another folder.",
        "无法写入 {0}：所在目录不存在或只读。请换一个目录。",
    )
    wrote = S("Wrote {0}", "已写入 {0}")
    accepted = S(
        "Accepted {0:finding}{1}. {2} open; the verdict is {3}.", "已认可 {0} 条差异{1}。尚有 {2} 条未处理，结论：{3}。"
    )
    carried = S(
        "Carried {0:finding}{1} until {2}. After that day, what hasn't cleared is open again.",
        "已挂账 {0} 条差异{1}：在截至 {2} 的期间内视为已认可；此后若仍未消除，则重新计为未处理。",
    )
    reopened = S(
        "Reopened {0:finding}{1}. {2} open; the verdict is {3}.",
        "已撤销 {0} 条差异{1}的认可。尚有 {2} 条未处理，结论：{3}。",
    )
    for_period = S("{0} for {1}", "{0}（仅限 {1}）")
    accepted_documents = S("Accepted: no missing row is held for {0} any longer.", "已认可：不再因 {0} 暂扣任何漏单。")
    reopened_documents = S("Undone: {0} may hold missing rows again.", "已撤销：{0} 可能再次暂扣漏单。")
    accepted_gaps = S("Accepted {0:gap}.", "已认可 {0} 个缺口。")
    accepted_doubt = S("Accepted: {0}", "已认可：{0}")
    reopened_doubt = S("Reopened: {0}", "已撤销认可：{0}")
    paired = S("Paired. {0} open; the verdict is {1}.", "已配对。尚有 {0} 条未处理，结论：{1}。")
    unpaired = S("Unpaired. {0} open; the verdict is {1}.", "已撤销配对。尚有 {0} 条未处理，结论：{1}。")
    noted = S("Noted on {0:finding}.", "已为 {0} 条差异添加备注。")
    mapped = S("{0}: {1} added, {2} changed.", "{0}：新增 {1} 条，更改 {2} 条。")
    stopped = S("Stopped.", "已停止。")
    not_running = S("No engine is running.", "没有正在运行的引擎。")
    paused = S("Paused {0}.", "已暂停 {0}。")
    resumed = S("Resumed {0}.", "已恢复 {0}。")
    wrote_config = S(
        "Wrote {0}. Fill it in as its comments say, then run: qsync check --probe",
        "已写入 {0}。请按其中的注释填写，然后运行：qsync check --probe",
    )
    which_vendor = S("Which system is the source?", "来源是哪个系统？")
    paste = S("Paste the JSON, then press Ctrl-D.", "请粘贴 JSON，然后按 Ctrl-D。")
    to_do = S("To do: {0}", "待办：{0}")


class Sample:
    wrote = S("Wrote the folder {0}: {1}", "已生成目录 {0}：{1}")
    exists = S(
        "{0} exists, and is left as it is. To start again, delete it or name another folder.",
        "{0} 已存在，未作改动。要重新开始，请删除它，或另外指定一个目录。",
    )
    serving = S(
        "A shop and an ERP now answer on this machine. Go on in another terminal. Ctrl-C here stops them.",
        "模拟的商城和 ERP 已在本机运行。请另开一个终端继续；在这里按 Ctrl-C 即可停止。",
    )


class Usage:
    until_for_findings = S(
        "--until carries findings, so it takes no --doubt, --id, --gaps or --undo.",
        "--until 用于挂账差异，不能与 --doubt、--id、--gaps 或 --undo 同用。",
    )
    given_twice = S(
        "{0} is given twice, and takes one value. Give it once.", "{0} 给了两次，但它只接受一个值。请只给一次。"
    )
    empty_option = S("{0} is empty. Give it a value, or leave it out.", "{0} 为空。请给出取值，或去掉该选项。")
    ids_alone = S(
        "--id accepts documents, so it can't go with an option that chooses findings or gaps.",
        "--id 用于认可单据，不能与选择差异或缺口的选项同用。",
    )
    needs_terminal = S(
        "The screen needs a terminal (over SSH, add -t). For scripts, see qsync --help.",
        "界面需要终端（SSH 请加 -t）。脚本用法见 qsync --help。",
    )
    read_only = S("--read-only is for the screen, not for a command.", "--read-only 只用于界面，不用于命令。")
    name_and_value = S("{0} takes FIELD=VALUE, such as amount=12.50.", "{0} 的格式为 字段=值，例如 amount=12.50。")
    key_or_field = S("Give a KEY, or --field NAME=VALUE.", "请给出单号，或 --field 字段=值。")
    which_findings = S(
        "Say which findings: --key, --filter, --kind, --cause, --field, --from and --to, or --all.",
        "请指明哪些差异：--key、--filter、--kind、--cause、--field、--from 和 --to，或 --all。",
    )
    gaps_alone = S(
        "--gaps takes only --from and --to. To reopen a gap, rerun its range.",
        "--gaps 只能搭配 --from 和 --to。要撤销认可，请重拉该时段。",
    )
    doubt_alone = S("--doubt takes only --reason and --undo.", "--doubt 只能搭配 --reason 和 --undo。")
    note_needs = S(
        "Give --key or --filter, and --owner or --text.", "请给出 --key 或 --filter，以及 --owner 或 --text。"
    )
    pair_needs = S(
        "Give the target row's --id and a --reason, or --undo.", "请给出目标行的 --id 和 --reason，或使用 --undo。"
    )
    map_needs = S(
        "Give VALUE and CODE, or --file, or VALUE and --undo.", "请给出 值 和 编码，或 --file，或 值 和 --undo。"
    )
    needs_amount = S("{0} needs --amount.", "{0} 需要同时给出 --amount。")
    amount_on_one_side = S(
        "Only one side has an amount. Name the other's too, as in --amount SOURCE_COLUMN=TARGET_COLUMN.",
        "只有一侧指定了金额。请把另一侧也写上，例如 --amount 来源列=目标列。",
    )
    exists = S("{0} exists, and is left as it is. Choose another name.", "{0} 已存在，未作改动。请换一个文件名。")
    internal = S(
        "Internal error: {0}\nSet QSYNC_DEBUG=1 to see where.", "内部错误：{0}\n设置 QSYNC_DEBUG=1 可查看出错位置。"
    )


class Standing:
    paused = S("paused", "已暂停")
    off = S("off", "未开启")
    outdated = S(
        "{0}: things have changed since this verdict. Run: qsync reconcile {0}",
        "{0}：得出此结论后已有变动。请运行：qsync reconcile {0}",
    )
    not_run = S("not run", "尚未运行")
    job = S("{0}, by {1}", "{0}（{1}）")
    engine = S("engine {0}, ", "引擎 {0}，")
    scheduler_on = S("scheduler on", "调度已开启")
    scheduler_off = S("scheduler off (`qsync serve` runs it)", "调度未开启（`qsync serve` 可开启）")
    unmapped = S('unmapped  {0} {1} "{2}" in {3:row}; table {4}', "未映射  {0} {1}“{2}”，共 {3} 行；映射表 {4}")
    alert = S("ALERT {0}", "告警 {0}")
    acknowledged = S(" (acknowledged by {0})", "（{0} 已知悉）")
    warning = S("QSYNC WARNING: {0:open alert} ({1})", "QSYNC WARNING：{0} 条告警未消除（{1}）")
    ok = S("QSYNC OK: no open alert", "QSYNC OK：没有告警")


class Told:
    within = S("in {0}", "属于 {0}")
    several = S("{0} keys match. Explain one of them:", "有 {0} 个单号符合，请指定其中一个：")
    first_of_many = S("The first {0} keys that match; there may be more:", "符合的前 {0} 个单号（可能还有更多）：")
    not_found = S(
        'Nothing that was read matches "{0}". How far each strategy was read:',
        "已读取的数据中找不到“{0}”。各方案的读取范围：",
    )
    could_be_in = S("; it could be in {0:gap}: {1}", "；可能在这 {0} 个缺口中：{1}")
    never_pulled = S("never pulled", "从未拉取")
    matched = S("matched: the two sides agree", "已对平：两侧一致")
    pending = S("pending: too recent for the other side's last read to show it", "在途：太新，对方最近一次读取还看不到")
    out_of_scope = S(
        "not compared: outside `where` or the history, or deleted", "未比较：不在 `where` 或历史范围内，或已删除"
    )
    staged = S("pulled, and in no reconciliation", "已拉取，未参与任何对账")
    accepted = S("accepted by {0}: {1}", "{0} 已认可：{1}")
    as_of = S("This is as it was judged at {0}. Other rows have changed since.", "这是 {0} 的结论，此后其他行有变动。")
    no_mapping = S("no mapping in {0}", "{0} 中没有映射")
    other_keys = S("  with the keys: ", "  相关单号：")
    no_row = S("no such row", "没有对应的行")
    more_rows = S("… and {0:more row}", "……另有 {0} 行")
    earlier = S("earlier version", "较早版本")
    deleted = S("deleted", "已删除")
    absent = S("absent from the last read", "最近一次读取中未出现")
    brought_by = S("run {0} at {1}, window {2}{3}", "第 {0} 次运行（{1}），窗口 {2}{3}")
    page = S(", page {0}", "，第 {0} 页")
    page_of_pass = S(", page {0} of read {1}", "，第 {1} 遍第 {0} 页")
    asked_now = S("asked just now", "实时查询")
