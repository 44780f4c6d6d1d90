"""What `--help` says."""

from qsync_tui.wording.messages import Sentence as S


class Command:
    qsync = S(
        "Read APIs, databases and files, prove that no row was lost, and explain every discrepancy.\n\nWith no command, opens the screen. To look around first: qsync demo, or qsync sample files\n\nExit status: 0 all is well; 1 a gap, a held row, or a verdict other than pass; 2 bad usage, config or input; 3 could not run.",
        "读取接口、数据库和文件，证明一行不少，并解释每一条差异。\n\n不带命令时打开界面。想先看看：qsync demo 或 qsync sample files\n\n退出码：0 一切正常；1 有缺口、暂扣的行或结论不是通过；2 用法、配置或输入有误；3 无法运行。",
    )
    demo = S("Open the screen on simulated systems with planted faults.", "用预置了故障的模拟系统打开界面。")
    sample = S("Write the sample data of one of the manual's walk-throughs.", "生成手册中某篇上手教程所用的示例数据。")
    init = S(
        "Add a strategy from a curl command, an OpenAPI document, a table or a file; or write a config to fill in.",
        "根据 curl 命令、OpenAPI 文档、数据表或文件添加方案；或生成一份待填写的初始配置。",
    )
    check = S("Validate the config, and print the next scheduled runs.", "校验配置，并列出下次运行时间。")
    import_qeasy = S(
        "Turn Qeasy (轻易云) metadata into a strategy and a delivery.", "把轻易云的元数据转换为方案和补单配置。"
    )
    pull = S("Pull what is new since the last pull, or rerun a range.", "拉取上次以来的新数据，或重拉某个时段。")
    status = S(
        "Show how far each strategy is complete, with gaps, verdicts and alerts.",
        "查看各方案读取到哪里，以及缺口、结论和告警。",
    )
    sql = S("Query the database, read-only.", "只读查询数据库。")
    reconcile = S("Compare a source with its target, and give a verdict.", "核对来源与目标，给出结论。")
    sign_off = S("Reread both sides, and sign a range that passes.", "重读两侧，并签认结论为通过的期间。")
    approve = S(
        "Carry out what a colleague has asked for, or list what waits.", "复核并执行同事的申请，或列出待复核的申请。"
    )
    suggest = S(
        "Find a reconciliation's settings in its rows, each with its evidence.",
        "根据数据找出对账所需的设置，并给出依据。",
    )
    diff = S("Reconcile two files, with no config.", "核对两个文件，无需配置。")
    explain = S("Tell one key's whole story.", "查看一个单号的来龙去脉。")
    accept = S(
        "Accept findings, gaps or a doubt. They stay listed, and stop counting.",
        "认可差异、缺口或疑点。它们仍会列出，但不再影响结论。",
    )
    note = S("Give findings an owner or a note.", "为差异指定负责人或添加备注。")
    pair = S("Pair source rows with target rows by hand.", "手工配对来源行与目标行。")
    map = S("Add lines to a mapping table.", "向映射表添加条目。")
    deliver = S("Write the missing rows to the target, never twice.", "把漏单写入目标，绝不重复。")
    serve = S("Run the engine in the foreground, with the scheduler on.", "在前台运行引擎并开启调度。")
    stop = S(
        "Stop the engine. Running jobs are cancelled; finished windows are kept.",
        "停止引擎。进行中的任务会取消，已完成的窗口会保留。",
    )
    pause = S("Pause schedules. Commands by hand still run.", "暂停调度。手工命令不受影响。")
    resume = S(
        "Resume schedules, reset breakers, or switch a named delivery on.", "恢复调度、复位熔断，或开启指定的补单。"
    )
    backup = S(
        "Copy the database and the journal, while the engine runs.",
        "在引擎运行期间备份数据库和日志文件 qsync.journal。",
    )


class Option:
    sample = S(
        "Two exported files, two APIs on this machine, or a month's bank statement and ledger.",
        "files 是两份导出文件，api 是本机上的两个模拟接口，close 是一个月的银行流水和日记账。",
    )
    sample_folder = S("A new folder. Default: sample-NAME.", "新建的目录，默认 sample-名称。")
    signed = S(
        "One reconciliation or several. All are signed, or none.", "一个或多个对账；要么全部签认，要么都不签认。"
    )
    approved = S(
        "The request's id. Without one, the waiting requests are listed.", "申请的编号；不填则列出待复核的申请。"
    )
    show = S("List what the request would do, and do nothing.", "只列出申请的明细，不执行。")
    refuse = S("Refuse the request, or withdraw your own.", "驳回申请，或撤回自己的申请。")
    until = S(
        "Carry the findings: they are accepted up to this day, and open after it.",
        "挂账：认可到这一天为止，之后重新成为未处理差异。",
    )
    config = S(
        "The config. Default: QSYNC_CONFIG, or else qsync.yaml here.",
        "配置文件。默认取 QSYNC_CONFIG，否则为当前目录的 qsync.yaml。",
    )
    json = S("Print JSON.", "输出 JSON。")
    start = S(
        "The start: a date, an ISO time, or a time before now such as -2h.",
        "开始时间：日期、ISO 时间，或 -2h 这样的写法。",
    )
    end = S("The end, which is not included.", "结束时间（不含）。")
    export = S("Write a report: .xlsx, .html or .csv.", "导出报告：.xlsx、.html 或 .csv。")
    void_list = S(
        "Write which duplicates to keep or void: .xlsx or .csv.", "导出重复单据的保留作废清单：.xlsx 或 .csv。"
    )
    read_only = S("Open the screen without its actions.", "打开界面，但禁用所有操作。")
    version = S("Print the version.", "显示版本。")
    vendor = S("A vendor's name, or rest. Asked for if not given.", "厂商名称，或 rest。不填则会询问。")
    curl = S(
        "A command that lists the rows, as a browser copies it. It is read, never run. - takes it from stdin.",
        "一条能列出数据的命令，可从浏览器复制。只解析，不执行。写 - 则从标准输入读取。",
    )
    openapi = S("An OpenAPI or Swagger document, as JSON or YAML.", "OpenAPI 或 Swagger 文档，JSON 或 YAML 均可。")
    operation = S(
        "With --openapi: the one that lists the rows, by its id or as 'POST /orders/search'.",
        "与 --openapi 同用：列出数据的操作，写其 id，或写成 'POST /orders/search'。",
    )
    parameter = S("With --openapi: a parameter's NAME=VALUE. Repeatable.", "与 --openapi 同用：参数名=值。可重复。")
    url = S(
        "With --table, the database. With --openapi, the server.",
        "与 --table 同用时为数据库，与 --openapi 同用时为服务器。",
    )
    table = S("A table or a view.", "数据表或视图。")
    strategy_name = S("What to call the strategy.", "方案的名称。")
    history = S("Where an API's history begins.", "接口历史数据的起点。")
    timezone = S("For a new config. Default: Asia/Shanghai.", "用于新建的配置，默认 Asia/Shanghai。")
    suggested = S(
        "Two strategies, for a new reconciliation; or one to improve.", "两个方案（新建对账），或一个要改进的对账。"
    )
    reconciliation_name = S("What to call the new reconciliation. Default: main.", "新对账的名称，默认 main。")
    without = S("A setting to leave out, such as tolerance. Repeatable.", "不要的设置，例如 tolerance。可重复。")
    write = S("Save the settings that were found in the config.", "把找到的设置保存到配置中。")
    probed = S("Which to probe. Default: all.", "试读哪些方案，默认全部。")
    probe = S("Ask for a few pages of each, and find the settings that it lacks.", "各试读几页，并找出所缺的设置。")
    qeasy_files = S(
        "The source object, the target, or both. Default: stdin.", "源对象、目标对象或两者，默认读标准输入。"
    )
    qeasy_connection = S("The source's connection in your config.", "配置中来源的连接名。")
    strategies = S("Which strategies. Default: all.", "哪些方案，默认全部。")
    gaps = S("Rerun only what isn't complete.", "只重拉不完整的部分。")
    dry_run = S("List the windows, and send nothing.", "只列出窗口，不发送请求。")
    check = S("Print the open alerts, and exit 1 if there is one.", "列出未消除的告警；若有则退出码为 1。")
    query = S("One SELECT. Try: from records limit 5", "一条 SELECT。可试试：from records limit 5")
    timeout = S("How many seconds the query may take.", "查询最多可用的秒数。")
    sql_export = S("Write the result: .parquet or .csv.", "导出结果：.parquet 或 .csv。")
    pull = S("Reread both sides first.", "先重读两侧。")
    filter = S(
        "Only these findings, such as 'kind:missing store:S014 amount>1000'.",
        "只针对这些差异，例如 'kind:missing store:S014 amount>1000'。",
    )
    keys = S("Only this key. Repeatable.", "只针对此单号，可多次给出。")
    reason = S("Why. It goes on the sign-off, with your name.", "理由，会连同你的账号写入签认报告。")
    file = S(
        "CSV, Excel, Parquet, JSON Lines, MT940 or CAMT.053, or a zip or gzip of one.",
        "CSV、Excel、Parquet、JSON Lines、MT940、CAMT.053，或其 zip、gzip 压缩包。",
    )
    diff_key = S(
        "SOURCE_COLUMN=TARGET_COLUMN. Repeat it for a composite key. Without it, the columns are found in the rows.",
        "来源列=目标列。组合单号请多次给出。不填则根据数据推断各列。",
    )
    compare = S("Two columns to compare, as for --key.", "要比较的两列，写法同 --key。")
    amount = S("The amount's columns, as for --key.", "金额所在的列，写法同 --key。")
    plus = S("Columns that are added to the amount, as for --minus.", "要加到金额上的列，写法同 --minus。")
    minus = S(
        "Columns that are taken from the amount, such as debit=credit. debit= is for the source alone.",
        "要从金额中减去的列，例如 借方=贷方。只有来源有这一列时写 借方=。",
    )
    open = S("Show the findings on the screen, to filter, group and export.", "在界面中查看差异，可筛选、分组和导出。")
    tolerance = S("How far amounts may differ: 0.01, or 0.5%.", "金额允许的误差：0.01 或 0.5%。")
    currency = S("The currency's columns, as for --key.", "币种所在的列，写法同 --key。")
    sheet = S("The sheet to read, where several have the columns.", "多个工作表都有这些列时，指定其一。")
    encoding = S(
        "The encoding of a file that is misread, such as big5. SOURCE=TARGET names one for each.",
        "非 UTF-8 文件被误读时，指定其编码，例如 big5。写成 来源=目标 可分别指定。",
    )
    explained = S("A key, part of one, a document's id, or a field's value.", "单号、单号的一部分、单据 id 或字段值。")
    search_field = S("Search one field, such as amount=12.50.", "只在一个字段中查找，例如 amount=12.50。")
    accepted = S(
        "A reconciliation; with --gaps, a strategy; with --doubt, either.",
        "对账名称；用 --gaps 时为方案名称；用 --doubt 时两者皆可。",
    )
    kind = S(
        "Only findings of this kind, such as missing or duplicate.", "只针对此类型的差异，例如 missing 或 duplicate。"
    )
    cause = S(
        "Only findings with this cause, such as unknown or replayed.", "只针对此原因的差异，例如 unknown 或 replayed。"
    )
    field = S("Only rows with this value, such as storeCode=S017.", "只针对含有此值的行，例如 storeCode=S017。")
    everything = S("Every open finding that was last shown.", "最近一次显示的全部未处理差异。")
    accept_gaps = S("Accept a strategy's gaps, not findings.", "认可方案的缺口，而不是差异。")
    document_ids = S(
        "A document in the target that books none of the missing rows, and so holds none. Repeatable.",
        "目标中与各漏单均无关的单据，认可后不再因它暂扣漏单。可重复。",
    )
    only_doubt = S(
        "With --doubt: which one, by its tag, where several have that code.",
        "与 --doubt 同用：同一代码有多个疑点时，指定其中一个。",
    )
    max_requests = S(
        "With a lookup: how many requests reading around the rows may take.",
        "配置了 lookup 时：重读各行前后数据最多可用的请求数。",
    )
    doubt = S("The code of a doubt to accept, as the doubt shows it.", "要认可的疑点代码，见疑点给出的命令。")
    undo = S("Take it back.", "撤销。")
    owner = S("Who is on it. '' takes the owner away.", "负责人。'' 表示清除。")
    text = S("The note. '' takes it away.", "备注内容。'' 表示清除。")
    pair_key = S(
        "The source row's key, or its id where it has none. Repeatable.", "来源行的单号；没有单号时用其 id。可重复。"
    )
    pair_id = S("The target row's id. Repeatable.", "目标行的 id。可重复。")
    map_value = S("A value as the source has it.", "来源中的值。")
    map_code = S("Its code in the target.", "它在目标中的编码。")
    map_file = S("Many values and their codes, in two columns.", "包含值和编码两列的文件。")
    replace = S("Change values that already have another code.", "更改已有其他编码的值。")
    yes = S("Send. Without it, only preview.", "发送。不加则只预览。")
    plan = S("Send just what the preview of this id showed, or nothing.", "只发送该计划预览过的内容，否则一行也不发。")
    resend = S(
        "Send a held row that --key names, once you have looked in the target.",
        "在目标中核实之后，发送 --key 指定的暂扣行。",
    )
    done = S("Record that you finished a --key by hand.", "记录某个 --key 已由你手工补全。")
    scheduled = S("Strategies, reconciliations or deliveries. Default: all.", "方案、对账或补单，默认全部。")
    backup = S("A new file, or a folder. Default: a dated name here.", "新文件或目录，默认在当前目录按日期命名。")
