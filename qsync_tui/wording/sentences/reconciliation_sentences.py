"""Choosing, accepting, pairing and signing."""

from qsync_tui.wording.messages import Sentence as S


class Filter:
    too_long = S("A filter may have {0} characters at most.", "筛选条件最多 {0} 个字符。")
    open_quote = S("The filter has a quote that isn't closed.", "筛选条件中有未闭合的引号。")
    no_such_value = S("There is no {0} called {1}. {2}", "{0} 没有 {1} 这个取值。{2}")
    no_such_field = S("No row of these findings has a field {0}. {1}", "这些差异的数据中没有字段 {0}。{1}")
    not_a_number = S("{0} takes a number, and {1} is none.", "{0} 应为数字，{1} 不是。")
    no_field_name = S("{0} names no field. Write it as row.store:S1.", "{0} 缺少字段名。请写成 row.store:S1 的形式。")
    bad_age = S("Write an age as age>2d or age<6h.", "账龄请写成 age>2d 或 age<6h。")
    all = S("all", "全部")
    marked = S("marked", "已标记")


class Accepting:
    needs_reason = S("Give a reason: it goes on the sign-off.", "请填写理由，它会出现在签认报告中。")
    audited = S("{0}: {1}: {2}", "{0}：{1}：{2}")
    findings = S("{0:finding} ({1})", "{0} 条差异（{1}）")
    gap = S("the gap {0} ({1})", "缺口 {0}（{1}）")
    doubt = S("the doubt {0} ({1})", "疑点 {0}（{1}）")
    cleared = S("{0:accepted finding} cleared", "{0} 条已认可的差异已消除")
    documents = S("the documents {0} book no missing row", "单据 {0} 不是任何漏单的入账")
    no_such_suspect = S(
        "No missing row of {0} is held by a document with the id {1}.", "{0} 中没有因 id 为 {1} 的单据而暂扣的漏单。"
    )
    no_accepted_document = S("{0} has no accepted document with the id {1}.", "{0} 中没有 id 为 {1} 的已认可单据。")
    changed_since_shown = S(
        "{0} has changed since it was last shown, so nothing was accepted. Look again: qsync reconcile {1:shell}",
        "{0} 在上次显示之后有变化，未予认可。请重新查看：qsync reconcile {1:shell}",
    )
    none_open = S("No open finding of {0} fits that.", "{0} 没有符合条件的未处理差异。")
    none_accepted = S("No accepted finding of {0} fits that.", "{0} 没有符合条件的已认可差异。")
    none_fits = S("No finding of {0} fits that.", "{0} 没有符合条件的差异。")
    not_shown = S(
        "A group is accepted only as it was last shown. Look first: qsync reconcile {0}",
        "只能按最近一次显示的结果整组认可。请先查看：qsync reconcile {0}",
    )
    no_longer_shown = S(
        "The findings have changed since they were shown. Look again.", "差异在显示之后有变化，请重新查看。"
    )
    no_gap = S("{0} has no open gap there.", "{0} 在该时段没有未处理的缺口。")
    no_such_doubt = S("There is no doubt called {0}. {1}", "没有名为 {0} 的疑点。{1}")
    no_open_doubt = S("{0} has no open doubt {1}.", "{0} 没有未处理的疑点 {1}。")
    no_settled_doubt = S("{0} has no accepted doubt {1}.", "{0} 没有已认可的疑点 {1}。")
    renamed = S("the {0} {1} is now {2}", "{0} {1} 已改名为 {2}")


class Pairing:
    paired = S("{0} paired with {1}", "{0} 与 {1} 配对")
    not_paired = S("{0} wasn't paired by hand.", "{0} 没有手工配对。")
    no_key = S("{0} has no key {1}.", "{0} 中没有单号 {1}。")
    no_id = S("{0} has no live row with the id {1}.", "{0} 中没有 id 为 {1} 的有效行。")
    several_rows = S(
        "{0} has {2} rows with the id {1}. Give it a `key` that tells them apart.",
        "{0} 中有 {2} 行的 id 都是 {1}。请设置能区分它们的 `key`。",
    )
    taken = S("{0} is already paired with {1}. Undo that first.", "{0} 已与 {1} 配对，请先撤销。")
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
    empty_range = S("The range is empty: {0} is not before {1}.", "期间为空：{0} 不早于 {1}。")
    before_start = S(
        "The range ends before {0}'s window.start. Give --from too.",
        "期间在 {0} 的 window.start 之前就结束了。请同时给出 --from。",
    )
    no_strategies = S(
        "{0} has no strategies yet. config.example.yaml shows some.", "{0} 中还没有方案。示例见 config.example.yaml。"
    )
    overwrites_input = S(
        "That would overwrite {0}, which is read as input. Choose another name.",
        "这会覆盖输入文件 {0}，请换一个文件名。",
    )
