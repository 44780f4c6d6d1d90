"""What `qsync diff` and `qsync suggest` say of the settings that they find in the rows."""

from qsync_tui.wording.messages import Sentence as S


class Guess:
    no_key = S(
        "No key is sure: no columns share their values and also tell the rows apart. Name it with --key SOURCE_COLUMN=TARGET_COLUMN.",
        "找不到可靠的单号：没有哪两列既有相同的值，又能区分各行。请用 --key 来源列=目标列 指定。",
    )
    unique_in = S("unique in {0}: {1}", "{0} 中不重复的列：{1}")
    none_unique = S("no one column is unique in {0}", "{0} 中没有不重复的列")
    no_rows = S(
        "{0} has no rows to find a key in. Name it with --key SOURCE_COLUMN=TARGET_COLUMN.",
        "{0} 没有数据行，无法找出单号。请用 --key 来源列=目标列 指定。",
    )
    not_compared = S("Not compared in {0}: {1}", "{0} 中未比较的列：{1}")
    money_unchecked = S(
        "Money that agrees with nothing on the other side wasn't compared (source: {0}; target: {1}). Run the command below, with --amount or --compare for any that should agree.",
        "有些金额与对方的任何一列都不一致，因此没有比较（来源：{0}；目标：{1}）。请运行下方的命令，并为本应一致的列加上 --amount 或 --compare。",
    )
    command = S("The columns were found in the rows. This command names them:", "各列是根据数据推断的。等价的命令：")


class Evidence:
    time = S("In {0}, the column {1} gives each row's time.", "{0} 中，{1} 列是每一行的时间。")
    balance = S(
        "{0}: {1} is a running balance. {2} of {3:row} follow from another's, so a lost row would show.",
        "{0}：{1} 是逐笔余额。{3} 行中有 {2} 行能与另一行衔接，因此漏行会被发现。",
    )
    key = S(
        "The columns {0} and {1} tell the rows apart, and share {2:value}: {3} of the smaller side's.",
        "{0} 与 {1} 有 {2} 个相同的值（占较少一侧的 {3}），且能区分各行。",
    )
    sampled_key = S(
        "The columns {0} and {1} tell the rows apart, and share {2:value} in a sample of the rows.",
        "在抽样的行中，{0} 与 {1} 有 {2} 个相同的值，且能区分各行。",
    )
    amount = S("{0} and {1} are the money of the paired rows.", "{0} 与 {1} 是已配对各行的金额。")
    amount_without_key = S(
        "The sides share no key, but {0} and {1} have the same amounts.",
        "两侧没有共同的单号，但 {0} 与 {1} 有相同的金额。",
    )
    with_currency = S("{0} Its currency is in {1}.", "{0}币种见 {1}。")
    unit = S("In {0}, {1} is in a unit {2} times smaller.", "{0} 的 {1} 单位是对方的 1/{2}。")
    negated = S("{0} has {1} with the opposite sign.", "{0} 的 {1} 正负与对方相反。")
    signs = S("In {0}, {1} is negative where {2} is {3}.", "{0} 中，{2} 为 {3} 时 {1} 应为负数。")
    account = S(
        "Of the accounts in {0}, {1} {2} has {3} of the other side's amounts, and the next best has {4}.",
        "{0} 的各账户中，{1} {2} 与对方有 {3} 个金额相符，其次的只有 {4} 个。",
    )
    compare = S("These agree in most paired rows: {0}.", "以下各列在已配对的行中大多一致：{0}。")
    codes = S(
        "Each {0} has its own code in {1}, in {2} of {3:paired row}.",
        "{0} 的每个值在 {1} 中都有固定的编码，{3} 对中有 {2} 对如此。",
    )
    separator = S(
        'In {0}, {1:document} list several keys, with "{2}" between them.',
        "{0} 中有 {1} 张单据列了多个单号，以“{2}”分隔。",
    )
    many = S("{0:key} are booked in parts that add up.", "有 {0} 个单号被拆成多笔入账，且合计相符。")
    rounded = S(
        "{0:row} differ only in that {1} doesn't round {2} to {3:place}.",
        "有 {0} 行的差异只是因为 {1} 的 {2} 没有保留 {3} 位小数。",
    )
    tolerance = S("{0} of {1:pair} differ by a cent at most.", "{1} 对中有 {0} 对相差不超过一分。")
    the_amount = S("the amount", "金额")
    one_to_one = S(
        "No key pairs {0:row}, but the other side has rows that agree with them on {1}.",
        "有 {0} 行无法按单号配对，但对方有相似的行，{1} 都相同。",
    )
    within = S("{0} They lie within {1} of each other.", "{0}间隔在 {1} 以内。")
    sums = S(
        "{0} times, a day's rows in {1} add up to one row of the other side.",
        "有 {0} 次，{1} 一天的多行合计等于对方的一行。",
    )
    for_each = S("{0} They agree on {1}.", "{0}它们的 {1} 相同。")
    sums_less_fee = S(
        "On most days, the rows in {0} add up to one row of the other side, but for a fee of {1}.",
        "多数日子里，{0} 各行的合计与对方的一行只差 {1} 的手续费。",
    )
    sums_by_label = S(
        "{0} times, a day's rows of one {2} in {1} add up to one row of the other side, whose {3} says which.",
        "有 {0} 次，{1} 一天中同一{2}的合计等于对方的一行，其{3}写明了类别。",
    )
    reversals = S(
        "{0} times, a row in {1} is followed by its opposite within {2}.",
        "{1} 中有 {0} 次，一行在 {2} 内被金额相反的一行冲销。",
    )
    no_amount = S(
        "No amount is compared, since this money agrees with nothing on the other side: {0}",
        "没有比较金额，因为以下金额列与对方的任何一列都不一致：{0}",
    )
    nothing_in_common = S(
        "The rows show no sure key, and their amounts don't pair them either. Check that both sides cover the same time, or write the reconciliation with its `key` and run `qsync suggest` on that.",
        "数据中找不到可靠的单号，按金额也无法配对。请确认两侧的时间范围一致；或先写好对账及其 `key`，再对它运行 `qsync suggest`。",
    )
    no_rows = S("{0} has no rows yet. Run: qsync pull {0:shell}", "{0} 还没有数据。请运行：qsync pull {0:shell}")
    odd_name = S(
        "{0} would have to go in a template, and its name has marks that can't. Give it a plain name under `fields`.",
        "{0} 需要写进模板，但它的名称含有不能写入的符号。请在 `fields` 中给它另取一个名字。",
    )
    name_taken = S(
        "There is a reconciliation called {0}. To improve it: qsync suggest {0:shell}. For another, give --name.",
        "已有名为 {0} 的对账。要改进它：qsync suggest {0:shell}。要新建，请用 --name 另取名字。",
    )
    same_strategy = S("The source and the target must be two strategies.", "来源和目标必须是两个不同的方案。")
    changed = S(
        "The rows have changed, and now suggest other settings. Nothing was saved; look again.",
        "数据已有变动，建议的设置也变了。没有保存任何内容，请重新查看。",
    )
    usage = S(
        "Give a reconciliation to improve, or two strategies for a new one: qsync suggest SOURCE TARGET --name NAME.",
        "请给出要改进的对账，或给出两个方案以新建对账：qsync suggest 来源 目标 --name 名称。",
    )


class Offer:
    evidence = S("Evidence", "依据")
    before = S("Before", "之前")
    after = S("After", "之后")
    left = S("Findings left", "剩余差异")
    no_findings = S("With these settings there is no finding.", "使用这些设置后没有差异。")
    nothing = S(
        "Nothing to suggest for {0}: its rows show no habit that a setting would explain.",
        "{0} 没有可建议的设置：数据中没有能用设置解释的规律。",
    )
    to_save = S(
        "Add --write to save this, and --without SETTING to leave one out.",
        "加上 --write 即可保存；不想要某项时加 --without 设置名。",
    )
    saved = S("Saved. Next: qsync reconcile {0:shell}", "已保存。下一步：qsync reconcile {0:shell}")
    no_key_shared = S(
        "No row found a partner, so a key may be wrong. To look for the right one: qsync suggest {0:shell}",
        "没有任何一行配对成功，单号字段可能有误。查找正确的字段：qsync suggest {0:shell}",
    )
    no_key_in_diff = S(
        "No row found a partner, so --key may be wrong. Leave it out, and qsync looks for the key.",
        "没有任何一行配对成功，--key 可能有误。去掉它，qsync 会自行查找单号列。",
    )
    of_shapes = S(
        "{0:finding} may be right bookings in another shape. To look for the settings: qsync suggest {1:shell}",
        "有 {0} 条差异可能只是入账形式不同。查找可用的设置：qsync suggest {1:shell}",
    )
    of_shapes_in_diff = S(
        "{0:finding} may be right bookings in another shape. For those, add each file with `qsync init --file`, and run `qsync suggest`.",
        "有 {0} 条差异可能只是入账形式不同。可用 `qsync init --file` 添加两个文件，再运行 `qsync suggest`。",
    )
    title = S("Suggested settings for {0}", "{0} 的建议设置")
    from_to = S("Findings: {0} now, {1} with these settings.", "差异：现在 {0} 条，采用后 {1} 条。")
    would_leave = S("With these settings, {0:finding} would be left.", "采用这些设置后，还剩 {0} 条差异。")
    goes_in_config = S("These lines go in the config", "将写入配置的内容")
    which_to_leave_out = S("Leave out which?", "不采用哪一项？")
    taken = S("Saved the settings of {0}", "已保存 {0} 的设置")
