"""What can be wrong with a config or a template."""

from qsync_tui.wording.messages import Sentence as S


class Setting:
    at_line = S("{0}:{1}: {2}", "{0}:{1}: {2}")
    not_settings = S(
        "expected settings such as `timezone: Asia/Shanghai`.", "应为配置项，例如 `timezone: Asia/Shanghai`。"
    )
    not_yaml = S(
        'not valid YAML: {0}. Indent with spaces, and put quotes around a value that holds {{, * or ": ".',
        '不是有效的 YAML：{0}。请用空格缩进，含有 {{、* 或 ": " 的值要加引号。',
    )
    unreadable_yaml = S(
        "not valid YAML: it holds control characters, or is nested too deeply.",
        "不是有效的 YAML：含有控制字符，或嵌套过深。",
    )
    alias_loop = S("an alias refers to itself. Take it out.", "别名引用了自身，请去掉。")
    too_many_values = S(
        "with its aliases and merges, the config has more than {0} values.", "展开别名与合并后，配置超过 {0} 个值。"
    )
    needs_quotes = S('a template needs quotes: write "{{{{NAME}}}}".', '模板要加引号：请写成 "{{{{NAME}}}}"。')
    bad_merge = S("<< takes an alias of a group of settings.", "<< 之后应为一组配置的别名。")
    repeated = S("{0} is repeated; it is also on line {1}. Keep one.", "{0} 重复，第 {1} 行已有。请只保留一个。")
    unknown = S("unknown setting. {0}", "未知配置项。{0}")
    unknown_value = S("unknown value. {0}", "未知取值。{0}")
    unknown_vendor = S("unknown vendor. {0}", "未知厂商。{0}")
    unknown_preset = S("unknown preset. {0}", "未知预设。{0}")
    presets_need_vendor = S("Presets come with a connection's vendor.", "预设来自连接的 vendor。")
    unknown_auth = S("unknown type of auth. {0}", "未知认证方式。{0}")
    required = S("this setting is required.", "此项必填。")
    needed_by = S("{0} needs this setting.", "{0} 需要此项。")
    undefined = S("{0} is not defined. {1}", "{0} 未定义。{1}")
    expected_group = S("expected a group of settings, such as {{name: value}}.", "应为一组配置，例如 {{name: value}}。")
    expected_list = S("expected a list, such as [a, b].", "应为列表，例如 [a, b]。")
    expected_some = S("expected at least one value.", "至少需要一个值。")
    expected_one = S("expected a single value.", "应为单个值。")
    expected_whole = S("expected a whole number.", "应为整数。")
    expected_flag = S("expected true or false.", "应为 true 或 false。")
    expected_size = S("expected a size such as 2GB.", "应为大小，例如 2GB。")
    expected_choice = S("expected {0}.", "应为 {0}。")
    at_least = S("must be at least {0}.", "不能小于 {0}。")
    not_a_zone = S("{0} is not a time zone. {1}", "{0} 不是时区。{1}")
    not_a_rate = S("{0} is not a rate. Write it as 5/s, 100/m or 1/10s.", "{0} 不是频率。请写成 5/s、100/m 或 1/10s。")
    not_hours = S("{0} is not a range of hours. Write it as 23:00-07:00.", "{0} 不是时段。请写成 23:00-07:00。")
    not_an_encoding = S(
        "'{0}' is not an encoding. Write one such as utf-8, gbk, big5 or windows-1252.",
        "'{0}' 不是编码名称。请写 utf-8、gbk、big5、windows-1252 等。",
    )
    crontab_with_seconds = S(
        "'{0}' has more than five fields, and programs differ on which is the seconds. If the first is, write '{1}', with Sunday as 0.",
        "'{0}' 超过五段，而各程序对哪一段是秒看法不一。若第一段是秒，请写 '{1}'（星期日为 0）。",
    )
    not_a_crontab = S(
        "'{0}' is not a crontab that ever fires. Write five fields: '*/10 7-23 * * *'.",
        "'{0}' 不是会触发的 crontab。请写五段：'*/10 7-23 * * *'。",
    )
    not_a_date = S(
        "{0} is not a time. Write 2026-03-01 or '2026-03-01 08:00'.",
        "{0} 不是时间。请写成 2026-03-01 或 '2026-03-01 08:00'。",
    )
    not_positive = S("must be longer than zero.", "必须大于零。")
    not_a_ratio = S("must be between 0 and 1, or a percentage such as 5%.", "应在 0 与 1 之间，或为百分比，例如 5%。")
    not_a_tolerance = S(
        "{0} is not a tolerance. Write 0.01, 0.1% or, for times, 5s.", "{0} 不是容差。请写成 0.01、0.1%，时间则写 5s。"
    )
    duration_for_amount = S("a duration is a tolerance for times only.", "时长只能作为时间的容差。")
    percent_for_time = S("the tolerance of a time is a duration, such as 5s.", "时间的容差应为时长，例如 5s。")
    variable_misplaced = S(
        "${{NAME}} works only in connections, requests and alerts.notify.",
        "${{NAME}} 只能用于连接、请求和 alerts.notify。",
    )
    not_an_address = S(
        "expected an address such as https://erp.example.com, or a database such as postgresql://user@host/name.",
        "应为 https://erp.example.com 这样的地址，或 postgresql://user@host/name 这样的数据库。",
    )
    password_in_url = S(
        "put the user and password under auth, with type: basic.", "请把用户名和密码写在 auth 下，type: basic。"
    )
    one_way_to_read = S(
        "a strategy reads just one of request, table, query and file.",
        "每个方案只能读取 request、table、query、file 之一。",
    )
    not_for = S("doesn't apply to a strategy that reads a {0}. Take it out.", "不适用于读取 {0} 的方案，请去掉。")
    needs_database = S("{0} is not a database, so give a request.", "{0} 不是数据库，请改用 request。")
    needs_api = S(
        "{0} is a database, which qsync only reads, by table or query.",
        "{0} 是数据库，qsync 只用 table 或 query 读取它。",
    )
    needs_key = S(
        "the strategy {0} needs a key: the field that identifies a row. `qsync check --probe` proposes one.",
        "方案 {0} 需要 key，即唯一标识一行的字段。`qsync check --probe` 会给出建议。",
    )
    reads_no_staged = S(
        "with no connection, a query reads views such as staged.flows.",
        "没有 connection 时，query 应读取 staged.flows 这样的视图。",
    )
    only_expressions = S(
        "a query takes {{{{values}}}} only, and no {{% … %}}, since values are bound and never pasted in.",
        "query 只接受 {{{{值}}}}，不接受 {{% … %}}，因为值是作为参数绑定的。",
    )
    table_needs_time = S("is required, to read a table in windows.", "按窗口读取表时必填。")
    bad_export = S("end its name in .parquet or .csv.", "文件名应以 .parquet 或 .csv 结尾。")
    export_overwrites = S(
        "that would overwrite a file which the config reads or writes. Choose another name.",
        "这会覆盖配置所读写的另一个文件，请换一个文件名。",
    )
    over_max_size = S("{0} is over max_size, {1}. Lower it.", "{0} 超过了 max_size（{1}），请调小。")
    required_as_used = S("is required, as the request uses {{{{{0}}}}}.", "请求用到了 {{{{{0}}}}}，因此必填。")
    never_used = S(
        "the request never uses {{{{{0}}}}}, so every read would be the same. Use it there, or take this out.",
        "请求没有用到 {{{{{0}}}}}，每次读取都会相同。请在请求中使用它，或去掉此项。",
    )
    too_many_reads = S(
        "that makes {0} reads of each window; the limit is {1}. List fewer values.",
        "每个窗口要读取 {0} 次，上限为 {1}。请减少取值。",
    )
    one_parent = S(
        "the rows of another strategy can fill one variable, in a strategy with no window.",
        "其他方案的行只能填入一个变量，且本方案不能有 window。",
    )
    needs_window = S(
        "is required, as the request filters by time. Add window: {{start: 2026-03-01}}.",
        "请求按时间筛选，因此必填。请加上 window: {{start: 2026-03-01}}。",
    )
    needs_start = S(
        "this setting is required, unless the first run is `initial: full`.",
        "此项必填，除非首次运行为 `initial: full`。",
    )
    coarse_times = S(
        "its times are coarser than a day. Use window.period: month with {{{{PERIOD}}}}.",
        "时间粒度大于一天。请用 window.period: month 配合 {{{{PERIOD}}}}。",
    )
    lone_date = S(
        "a lone date may mean that day or every day since. Set window.period: day.",
        "单独一个日期可能指当天，也可能指自那天起。请设置 window.period: day。",
    )
    short_span = S(
        "is too short, since each request asks for a little more than its window. For one day per request, set window.period: day.",
        "太短，因为每次请求都会比窗口略宽一点。若每次请求一天，请设置 window.period: day。",
    )
    two_bodies = S("a request has one body: json or form.", "请求体只能是 json 或 form 之一。")
    host_in_path = S("give only the path; the host is the connection's url.", "只写路径；主机由连接的 url 给出。")
    bad_template = S("not a valid template: {0}", "不是有效的模板：{0}")
    unknown_variable = S("unknown variable {0}. {1}", "未知变量 {0}。{1}")
    field_loop = S(
        "uses {0}, which is computed only later. Put that one first.", "用到了后面才计算的 {0}，请把它写在前面。"
    )
    key_lengths = S("needs as many fields as the source's key.", "字段个数必须与来源的 key 相同。")
    key_or_match = S("this setting is required, unless there are `match` rules.", "此项必填，除非配置了 `match` 规则。")
    same_sides = S(
        "is the same as the source, so the reconciliation could never fail. Name the other side's strategy.",
        "与来源相同，对账永远不会失败。请写另一侧的方案。",
    )
    needs_amounts = S("needs an `amount` on both sides.", "需要两侧都指定 `amount`。")
    no_file_fits = S(
        "no file fits the pattern {0}. Paths start at the config's folder.",
        "没有文件符合 {0}。路径从配置文件所在的目录算起。",
    )
    each_field_once = S(
        "name at least one field in `plus` or `minus`, and each only once.",
        "`plus` 或 `minus` 中至少要有一个字段，且不能重复。",
    )
    not_a_percentage = S("{0} is not a percentage, such as 0.6%.", "{0} 不是百分比，应形如 0.6%。")
    sum_or_reversal = S(
        "a rule has `sum` or `reversal`, and not both. Make two rules.",
        "一条规则不能同时有 `sum` 和 `reversal`，请分成两条。",
    )
    needs_times = S("needs a `time` on both sides' strategies.", "需要两侧的方案都指定 `time`。")
    one_amount = S(
        "is needed, since the other side names an amount. With only one, no money would be compared.",
        "必须设置，因为另一侧指定了金额。只有一侧时不会比较任何金额。",
    )
    one_currency = S(
        "name it on both sides. For a system with one currency, give its strategy a field for it: fields: {{ccy: \"{{{{'CNY'}}}}\"}}.",
        "两侧都要指定。单一币种的系统可用 fields: {{ccy: \"{{{{'CNY'}}}}\"}} 生成该字段。",
    )
    separator_needs_one = S("lists keys of one field, not composite ones.", "只适用于单字段的 key，不适用于复合 key。")
    cycle = S("a cycle of dependencies: {0}. Take one of them out.", "依赖成环：{0}。请去掉其中一个。")


class Template:
    failed = S("{0} can't be filled in: {1}", "无法填充 {0}：{1}")
    needs_numbers = S(
        "{0} needs numbers: add |decimal, or join text with ~", "{0} 需要数字：请加 |decimal，或用 ~ 连接文本"
    )
    not_a_number = S("not a number", "不是数字")
    not_whole = S("{0} is not a whole number: add |round", "{0} 不是整数：请加 |round")
    not_a_time = S("{0} is not a time", "{0} 不是时间")
    not_a_list = S("{0} is not a list", "{0} 不是列表")
    unmapped = S("{0} has no mapping in {1}", "{0} 在 {1} 中没有映射")
    too_large = S("the result is too large", "结果过大")
    not_allowed = S("a template can't use {0}", "模板不能使用 {0}")
    loop = S(
        "{{% for %}} goes over a field of the row, and inside a loop only over a field of that loop's item",
        "{{% for %}} 只能遍历行的字段；在循环内只能遍历当前项的字段",
    )
    bad_pattern = S("{0} is not a valid pattern", "{0} 不是有效的正则表达式")


class Mapping:
    bad_table = S(
        "expected pairs such as {{收款: RECEIPT}}, or the path of a CSV file.",
        "应为 {{收款: RECEIPT}} 这样的对照，或 CSV 文件路径。",
    )
    not_csv = S("{0} is not a CSV file: {1}.", "{0} 不是 CSV 文件：{1}。")
    two_columns = S("{0}:{1}: expected two columns, a value and its code.", "{0}:{1}: 应为两列：值及其编码。")
    twice = S(
        "{0}:{1}: {2} is mapped twice, to {3} and to {4}. Keep one.",
        "{0}:{1}: {2} 被映射了两次：{3} 和 {4}。请只保留一个。",
    )
    already = S(
        "{0} is already mapped to {1}. Nothing was changed. To change it, add --replace.",
        "{0} 已映射为 {1}。未做任何更改；如要更改，请加 --replace。",
    )
    blank = S("A mapping needs both a value and a code.", "映射需要同时给出值和编码。")
    by_hand = S(
        "Can't make this change in {0} as it is written, so it is left as it is. Edit it by hand.",
        "按 {0} 现在的写法无法自动修改，文件未作改动。请手工编辑。",
    )
