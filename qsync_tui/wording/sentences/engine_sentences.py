"""The engine, its database, and an operator's own queries."""

from qsync_tui.wording.messages import Sentence as S


class Store:
    stopping = S("The engine is stopping. Run the command again.", "引擎正在停止，请重新运行命令。")
    interrupted = S("the engine stopped while it ran", "运行期间引擎停止")
    replaced = S(
        "The database {0} was moved, replaced or deleted under the engine. Run the command again.",
        "数据库 {0} 在引擎运行期间被移动、替换或删除。请重新运行命令。",
    )
    out_of_memory = S(
        "Out of memory. Raise `memory` in the config. ({0})", "内存不足，请调大配置中的 `memory`。（{0}）"
    )
    cant_write = S("Can't write to {0}. Is the disk full? ({1})", "无法写入 {0}，磁盘是否已满？（{1}）")
    question_mark = S(
        "DuckDB can't open a path with a question mark (?) in it. Rename this: {0}",
        "DuckDB 无法打开含问号（?）的路径，请改名：{0}",
    )
    held = S(
        "Process {1} has {0} open. Close it, and query with `qsync sql` or from a backup.",
        "进程 {1} 正占用 {0}。请关闭它，改用 `qsync sql` 或备份来查询。",
    )
    cant_open = S("Can't open the database {0}: {1}", "无法打开数据库 {0}：{1}")
    foreign = S(
        "{0} is not a qsync database, and is left as it is. Set `database` to another file.",
        "{0} 不是 qsync 的数据库，未作改动。请将 `database` 设为其他文件。",
    )
    newer = S(
        "{0} is of format {1}, from a newer qsync; this one knows {2}. It is left as it is. Install the newer qsync to open it.",
        "{0} 是较新版本 qsync 的格式 {1}，本版本只支持到 {2}，未作改动。请安装较新的 qsync 再打开。",
    )


class Query:
    too_slow = S(
        "The query took over {0} s. Narrow it, or raise --timeout.", "查询超过 {0} 秒。请缩小范围，或调大 --timeout。"
    )
    failed = S("The query failed: {0}", "查询失败：{0}")
    too_large = S(
        "The result is over {0} rows or {1} MB. Add a LIMIT, or use --export.",
        "结果超过 {0} 行或 {1} MB。请加 LIMIT，或使用 --export。",
    )
    not_sql = S("That is not valid SQL: {0}", "SQL 有误：{0}")
    one_select = S(
        "Only one SELECT can be run: the database is read-only here.", "只能运行一条 SELECT：此处数据库是只读的。"
    )
    no_files = S(
        "{0} can't be used: a query reads only qsync's views, and no files.",
        "不能使用 {0}：查询只能读取 qsync 的视图，不能读取文件。",
    )
    only_staged = S(
        "A strategy's query reads only staged.<strategy> views, and not {0}.",
        "方案的 query 只能读取 staged.<方案> 视图，不能读取 {0}。",
    )


class Running:
    no_config = S(
        "There is no {0}. Write one with `qsync init`, name one with --config, or try `qsync demo`.",
        "找不到 {0}。可用 `qsync init` 生成，用 --config 指定，或先试试 `qsync demo`。",
    )
    no_access = S(
        "No access to {0}. Its owner can set `group` in the config and run `qsync serve`.",
        "无权访问 {0}。其所有者可在配置中设置 `group` 并运行 `qsync serve`。",
    )
    not_in_group = S(
        "group: this account must be a member of a Unix group called {0}.", "group：当前账号须属于名为 {0} 的 Unix 组。"
    )
    gone = S(
        "The engine stopped. Finished windows are kept; run it again. Its log: {0}",
        "引擎已停止。已完成的窗口都已保留，请重新运行。日志：{0}",
    )
    silent = S(
        "The engine hasn't answered for {0} s. If it stays stuck, end it with `kill -9 {1}`; what had finished is kept. Its log: {2}",
        "引擎已 {0} 秒没有应答。若一直如此，请用 `kill -9 {1}` 结束它，已完成的工作都会保留。日志：{2}",
    )
    other_version = S(
        "The running engine is qsync {0}, and this is {1}. Run `qsync stop` first.",
        "正在运行的引擎是 qsync {0}，当前命令是 {1}。请先运行 `qsync stop`。",
    )
    other_database = S(
        "`database` has changed. Restart the engine to use it: `qsync stop`.",
        "`database` 已更改。请用 `qsync stop` 重启引擎后生效。",
    )
    internal = S(
        "Internal error in {0}: {1}. The engine's log has the details.", "{0} 发生内部错误：{1}。详情见引擎日志。"
    )
    cancelled = S("Cancelled. What had finished is kept.", "已取消。已完成的部分都已保留。")
    job_over = S("That job has already ended.", "该任务已结束。")
    job = S("{0} {1}", "{0} {1}")
    recheck = S("recheck", "重新核对")
    export = S("export", "导出")
    backup = S("backup", "备份")
    already_serving = S("qsync serve is already running, as process {0}.", "qsync serve 已在运行，进程号 {0}。")
    waiting_for_jobs = S("Waiting for the jobs of engine {0} to finish.", "正在等待引擎 {0} 的任务结束。")
    unknown_notifier = S(
        "Apprise doesn't know this address. Try json://host/path or dingtalk://…",
        "Apprise 不认识这个地址。可试试 json://host/path 或 dingtalk://…",
    )
    old_processor = S(
        "The engine can't run: this processor lacks AVX2 or other instructions that Polars needs. Run: pip install 'polars[rtcompat]'",
        "引擎无法运行：本机 CPU 不支持 Polars 所需的 AVX2 等指令。请运行：pip install 'polars[rtcompat]'",
    )
    cant_load = S(
        "The engine can't load its libraries: {0}. Install qsync again. It needs glibc 2.28 or later.",
        "引擎无法加载依赖库：{0}。请重新安装 qsync，系统需有 glibc 2.28 或更高版本。",
    )
    not_utf8 = S(
        "An argument is not UTF-8 text. Set the terminal's encoding to UTF-8.",
        "参数不是 UTF-8 文本，请将终端编码设为 UTF-8。",
    )
