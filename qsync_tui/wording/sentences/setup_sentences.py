"""What `qsync init` says, and the probe that finishes its work."""

from qsync_tui.wording.messages import Sentence as S


class Curl:
    not_curl = S(
        "--curl takes a whole command that starts with curl, in quotes. With --curl - it is read from stdin.",
        "--curl 需要一条以 curl 开头的完整命令，并加上引号。写 --curl - 则从标准输入读取。",
    )
    open_quote = S(
        "The curl command can't be read: a quote or an escape isn't finished. Copy all of it again.",
        "无法解析 curl 命令：有引号或转义没有结束。请重新完整复制。",
    )
    for_windows = S(
        'The curl command is written for Windows. Choose "Copy as cURL (bash)".',
        "这条 curl 命令是 Windows 写法。请选择“复制为 cURL (bash)”。",
    )
    shell_action = S(
        "The curl command has {0}, which only a shell could carry out, and qsync runs nothing. Give the curl command alone.",
        "curl 命令中的 {0} 只能由 shell 执行，而 qsync 不会执行任何命令。请只给出 curl 命令本身。",
    )
    reads_file = S(
        "The curl command reads a local file ({0}), which qsync won't do. Put the data in the command; a certificate goes in the connection's ca or client_certificate.",
        "curl 命令会读取本地文件（{0}），qsync 不会这样做。请把数据写进命令；证书请在连接的 ca 或 client_certificate 中配置。",
    )
    multipart = S(
        "The curl command sends a multipart form or a file ({0}). qsync sends JSON or a plain form, so try -d.",
        "curl 命令发送的是 multipart 表单或文件（{0}）。qsync 只发送 JSON 或普通表单，请改用 -d。",
    )
    lacks_value = S(
        "The curl command can't be read: an option lacks its value.", "无法解析 curl 命令：有选项缺少取值。"
    )
    unknown_option = S(
        "The curl command has the option {0}, which qsync doesn't know. Take it out if the request works without it.",
        "qsync 不认识 curl 命令中的选项 {0}。如果请求不需要它，请去掉。",
    )
    one_address = S(
        "The curl command must have one address, and has {0}. Check its quotes.",
        "curl 命令应当恰好有一个地址，现在有 {0} 个。请检查引号。",
    )
    bad_address = S(
        "The curl command's address must be http:// or https://, with its host written out.",
        "curl 命令的地址必须以 http:// 或 https:// 开头，并写明主机。",
    )
    not_a_read = S(
        'The curl command looks like a write ("{0}"), and a strategy is sent again and again. Copy the request that lists the rows.',
        "这条 curl 命令像是写操作（“{0}”），而方案的请求会反复发送。请复制列出数据的那个请求。",
    )
    bad_json = S(
        "The curl command's body isn't valid JSON. Check its quotes.", "curl 命令的请求体不是有效的 JSON。请检查引号。"
    )
    other_body = S(
        "The curl command's body is neither JSON nor a form, and qsync sends only those.",
        "curl 命令的请求体既不是 JSON 也不是表单，而 qsync 只能发送这两种。",
    )
    not_utf8 = S(
        "The curl command has a parameter that isn't UTF-8. Take it out, or write it as plain text.",
        "curl 命令中有参数不是 UTF-8 编码。请去掉它，或写成明文。",
    )
    insecure = S(
        "qsync checks the server's certificate, unlike curl -k. For a private one, set the connection's ca.",
        "与 curl -k 不同，qsync 会校验服务器证书。私有证书请设置连接的 ca。",
    )


class OpenApi:
    not_a_document = S(
        "{0} can't be read as an OpenAPI or Swagger document. Save the JSON or YAML itself, such as /openapi.json.",
        "{0} 不是可识别的 OpenAPI 或 Swagger 文档。请保存 JSON 或 YAML 本身，例如 /openapi.json。",
    )
    bad_reference = S(
        "{0} refers to {1}, which isn't in it. qsync opens no other file or address, so bundle the document first.",
        "{0} 引用了不在其中的 {1}。qsync 不会打开其他文件或地址，请先把文档合并为一个文件。",
    )
    which_operation = S(
        "Name the operation that lists the rows with --operation:\n  {0}",
        "请用 --operation 指定列出数据的操作：\n  {0}",
    )
    no_parameter = S("{0} has no parameter {1}. It has: {2}", "{0} 没有参数 {1}。它的参数有：{2}")
    needs_parameter = S(
        "The operation needs a value for {0}. Give it as --param {0}=VALUE.",
        "该操作需要参数 {0}。请用 --param {0}=值 给出。",
    )
    needs_url = S(
        "The document doesn't say where its server is. Give it as --url https://HOST.",
        "文档没有写明服务器地址。请用 --url https://主机 给出。",
    )


class Draft:
    one_way = S("{0} and {1} are two ways to start. Give one.", "{0} 和 {1} 是两种不同的方式，只能选一种。")
    goes_with = S("{0} goes with {1}.", "{0} 需要与 {1} 同用。")
    has_zone = S("{0} has its timezone already, so leave out --timezone.", "{0} 已有 timezone，请去掉 --timezone。")
    name_taken = S(
        "There is a strategy called {0} already. Choose another with --name.",
        "已有名为 {0} 的方案。请用 --name 另取一个名字。",
    )
    not_a_database = S(
        "With --table, --url is a database, such as sqlite:///erp.db. Its kind is one of: {0}",
        "与 --table 同用时，--url 应为数据库地址，例如 sqlite:///erp.db。可用的类型：{0}",
    )
    added = S("Added {0} to {1}:", "已把 {0} 加入 {1}：")
    secrets_saved = S("Saved in .env, and nowhere else: {0}", "已保存到 .env，且只保存在那里：{0}")
    set_variables = S(
        "Put these in .env beside the config, each as NAME=value: {0}",
        "请把以下变量写入配置旁的 .env，格式为 名称=值：{0}",
    )
    history_begins = S(
        "Its history begins at {0}. For older rows, change window.start.",
        "历史数据从 {0} 开始。如需更早的数据，请修改 window.start。",
    )
    fixed_time = S(
        "{0} has a time that stays as it was pasted. If it leaves out rows that you want, take it out.",
        "{0} 中的时间将保持粘贴时的值。如果它会漏掉所需的数据，请去掉。",
    )
    signed = S(
        "The request is signed, and its signature won't fit other times or pages. `qsync init` alone lists the systems that qsync signs for.",
        "该请求带有签名，换了时间或页码签名就会失效。单独运行 `qsync init` 可列出 qsync 能自动签名的系统。",
    )
    next_probe = S("Next: qsync check --probe --write {0:shell}", "下一步：qsync check --probe --write {0:shell}")


class Found:
    by_asking = S(
        "Found by asking. To save them: qsync check --probe --write {0:shell}",
        "试读后找到以下设置。保存请运行：qsync check --probe --write {0:shell}",
    )
    saved = S("Found by asking, and saved:", "试读后找到并已保存以下设置：")
    next_pull = S("Next: qsync pull {0:shell}", "下一步：qsync pull {0:shell}")


class Steps:
    """Setting up on the screen."""

    no_reconciliation = S("Nothing is reconciled yet", "还没有设置对账")
    add = S("Add", "添加")
    add_source = S("Step 1 of 3: where are the source's rows?", "第 1 步（共 3 步）：来源的数据在哪里？")
    add_target = S("Step 2 of 3: where are the target's rows?", "第 2 步（共 3 步）：目标的数据在哪里？")
    add_reconciliation = S("Step 3 of 3: which is checked against which?", "第 3 步（共 3 步）：用哪个核对哪个？")
    curl = S("An API, from a curl command", "接口：粘贴 curl 命令")
    file = S("An exported file", "导出的文件")
    table = S("A database's table", "数据库中的表")
    openapi = S("An API, from its OpenAPI document", "接口：使用 OpenAPI 文档")
    reconciliation = S("A reconciliation of two strategies", "两个方案之间的对账")
    about_curl = S(
        'In the browser\'s Network tab, find the request that lists the rows, choose "Copy as cURL (bash)", and paste it here. It is read, never run, and its secrets go to .env.',
        "在浏览器的“网络”面板中找到列出数据的请求，选择“复制为 cURL (bash)”并粘贴到这里。命令只解析、不执行，其中的密钥会存入 .env。",
    )
    about_file = S(
        "CSV, Excel, Parquet, JSON Lines or a bank statement. A * takes several files.",
        "CSV、Excel、Parquet、JSON Lines 或银行对账单。用 * 可匹配多个文件。",
    )
    about_table = S(
        "Such as sqlite:///erp.db, or postgresql://reader:password@host/books. The password goes to .env.",
        "例如 sqlite:///erp.db 或 postgresql://reader:password@host/books。密码会存入 .env。",
    )
    about_openapi = S(
        "A saved JSON or YAML file. Give the server if the document doesn't, and the operation if it has several lists.",
        "已保存的 JSON 或 YAML 文件。文档没写服务器地址时请填写；有多个列表接口时请填写操作。",
    )
    about_sides = S(
        "The target should hold what the source has. Their rows will suggest the key, the amount and the rules.",
        "目标应当包含来源的每一笔。qsync 会根据两侧的数据建议单号、金额和规则。",
    )
    command = S("Command", "命令")
    path = S("File", "文件")
    database = S("Database", "数据库")
    table_name = S("Table", "表")
    server = S("Server", "服务器")
    operation = S("Operation", "操作")
    name = S("Name", "名称")
    timezone = S("Time zone", "时区")
    source = S("Source", "来源")
    target = S("Target", "目标")
    optional = S("optional", "可不填")
    fill_in = S("Fill in: {0}", "请填写：{0}")
    probing = S("Asking {0} for a few pages", "正在试读 {0}")
    cant_read = S("{0} is added, but can't be read yet", "已添加 {0}，但还不能读取")
    added = S("{0} is added", "已添加 {0}")
    fields = S("Its rows have: {0}", "数据中的字段：{0}")
    to_go_on = S(
        "Once that is put right, run: qsync check --probe --write {0:shell}",
        "处理好之后请运行：qsync check --probe --write {0:shell}",
    )
