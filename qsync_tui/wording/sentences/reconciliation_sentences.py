"""Choosing, accepting, pairing and signing."""

from qsync_tui.wording.messages import Sentence as S


class Filter:
    too_long = S(
        "A filter may have {0} characters at most. Shorten it, as with * for many keys.",
        "筛选条件最多 {0} 个字符。请缩短，例如用 * 匹配多个单号。",
    )
    open_quote = S(
        "The filter has a quote that isn't closed. Close it, or take it out.",
        "筛选条件中有未闭合的引号。请补上或去掉。",
    )
    no_such_value = S("There is no {0} called {1}. {2}", "{0} 没有 {1} 这个取值。{2}")
    no_such_field = S("No row of these findings has a field {0}. {1}", "这些差异的数据中没有字段 {0}。{1}")
    not_a_number = S("{0} takes a number, and {1} isn't one.", "{0} 应为数字，{1} 不是。")
    no_field_name = S("{0} names no field. Write it as row.store:S1.", "{0} 缺少字段名。请写成 row.store:S1 的形式。")
    bad_age = S("Write an age as age>2d or age<6h.", "账龄请写成 age>2d 或 age<6h。")
    all = S("all", "全部")
    marked = S("marked", "已标记")


class Accepting:
    needs_reason = S(
        "Give a reason (--reason): it goes on the sign-off.", "请填写理由（--reason），它会出现在签认报告中。"
    )
    audited = S("{0}: {1}: {2}", "{0}：{1}：{2}")
    findings = S("{0:finding} ({1})", "{0} 条差异（{1}）")
    gap = S("the gap {0} ({1})", "缺口 {0}（{1}）")
    doubt = S("the doubt {0} ({1})", "疑点 {0}（{1}）")
    cleared = S("{0:accepted finding} cleared", "{0} 条已认可的差异已消除")
    documents = S("the documents {0} book no missing row", "单据 {0} 不是任何漏单的入账")
    no_such_suspect = S(
        "No missing row of {0} is held by a document with the id {1}. A delivery's preview names the documents that hold rows.",
        "{0} 中没有因 id 为 {1} 的单据而暂扣的漏单。补单的预览会列出导致暂扣的单据。",
    )
    no_accepted_document = S("{0} has no accepted document with the id {1}.", "{0} 中没有 id 为 {1} 的已认可单据。")
    changed_since_shown = S(
        "{0} has changed since it was last shown, so nothing was accepted. Look again: qsync reconcile {1:shell}",
        "{0} 在上次显示之后有变化，未予认可。请重新查看：qsync reconcile {1:shell}",
    )
    none_open = S(
        "No open finding of {0} fits that, though an accepted one may. To list them: qsync reconcile {0:shell}",
        "{0} 没有符合条件的未处理差异（可能已被认可）。查看全部差异：qsync reconcile {0:shell}",
    )
    none_accepted = S(
        "No accepted finding of {0} fits that. To list them: qsync reconcile {0:shell} --filter is:accepted",
        "{0} 没有符合条件的已认可差异。查看已认可的差异：qsync reconcile {0:shell} --filter is:accepted",
    )
    none_fits = S(
        "No finding of {0} fits that. To list them: qsync reconcile {0:shell}",
        "{0} 没有符合条件的差异。查看全部差异：qsync reconcile {0:shell}",
    )
    not_shown = S(
        "Findings are accepted together only as they were last shown. Look first: qsync reconcile {0:shell}",
        "只能按最近一次显示的结果整组认可。请先查看：qsync reconcile {0:shell}",
    )
    no_longer_shown = S(
        "The findings have changed since they were shown. Look again.", "差异在显示之后有变化，请重新查看。"
    )
    no_gap = S(
        "{0} has no open gap there. `qsync status` lists the gaps.",
        "{0} 在该时段没有未处理的缺口。`qsync status` 会列出各缺口。",
    )
    no_such_doubt = S("There is no doubt called {0}. {1}", "没有名为 {0} 的疑点。{1}")
    no_open_doubt = S(
        "{0} has no open doubt {1}. Each doubt shows the command that accepts it.",
        "{0} 没有未处理的疑点 {1}。每个疑点都会给出认可它的命令。",
    )
    no_settled_doubt = S("{0} has no accepted doubt {1}.", "{0} 没有已认可的疑点 {1}。")
    renamed = S("the {0} {1} is now {2}", "{0} {1} 已改名为 {2}")


class Pairing:
    paired = S("{0} paired with {1}", "{0} 与 {1} 配对")
    not_paired = S("{0} wasn't paired by hand, so there is nothing to undo.", "{0} 没有手工配对，无需撤销。")
    no_key = S(
        "{0} has no key {1}. `qsync explain` finds near ones.", "{0} 中没有单号 {1}。`qsync explain` 可查找相近的单号。"
    )
    no_id = S(
        "{0} has no live row with the id {1}. A row's id is its strategy's `key`.",
        "{0} 中没有 id 为 {1} 的有效行。一行的 id 即其方案的 `key`。",
    )
    several_rows = S(
        "{0} has {2} rows with the id {1}. Give it a `key` that tells them apart.",
        "{0} 中有 {2} 行的 id 都是 {1}。请设置能区分它们的 `key`。",
    )
    taken = S(
        "{0} is already paired with {1}. Undo that first, with --undo.", "{0} 已与 {1} 配对，请先用 --undo 撤销。"
    )
    noted = S("{0}: {1}; owner {2}; note {3}", "{0}：{1}；负责人 {2}；备注 {3}")


class Check:
    one_csv = S(
        "A CSV holds one reconciliation. Export several as .xlsx or .html.",
        "CSV 只能容纳一个对账；多个对账请导出为 .xlsx 或 .html。",
    )
    counts = S("{0} matched, {1} open, {2} new, {3} cleared", "已对平 {0}，未处理 {1}，新增 {2}，已消除 {3}")
    needs_key = S("Give a key, part of one, or a field's value.", "请给出单号、单号的一部分或某个字段的值。")
    changed_since_signed = S(
        "{0} was signed off for {1}, and {2:key} changed since. `qsync status` lists them.",
        "{0} 的 {1} 已签认，此后有 {2} 个单号发生变动。`qsync status` 会列出它们。",
    )
    needs_range = S("A sign-off is for a range: give --from and --to.", "签认针对一个期间：请给出 --from 和 --to。")
    empty_range = S(
        "The range is empty: {0} is not before {1}. The end is not included, so give a later one.",
        "期间为空：{0} 不早于 {1}。结束时间不含在内，请给出更晚的时间。",
    )
    before_start = S(
        "The range ends before {0}'s window.start. Give --from too.",
        "期间在 {0} 的 window.start 之前就结束了。请同时给出 --from。",
    )
    no_strategies = S(
        "{0} has no strategies yet. Add one with `qsync init --curl`, `--file` or `--table`.",
        "{0} 中还没有方案。请用 `qsync init --curl`、`--file` 或 `--table` 添加。",
    )
    overwrites_input = S(
        "That would overwrite {0}, which is read as input. Choose another name.",
        "这会覆盖输入文件 {0}，请换一个文件名。",
    )
