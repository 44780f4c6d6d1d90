"""Why a system's own database can't be read."""

from qsync_tui.wording.messages import Sentence as S


class Sql:
    bad_url = S(
        "A database's url is such as postgresql://user:password@host/name, or sqlite:///file.db.",
        "数据库的 url 应形如 postgresql://user:password@host/name 或 sqlite:///file.db。",
    )
    no_driver = S(
        "The driver for {0} isn't installed. In qsync's folder, run: pip install '.[{0}]'",
        "未安装 {0} 的驱动。请在 qsync 目录下运行：pip install '.[{0}]'",
    )
    failed = S("{0}: {1}", "{0}：{1}")
    lost_characters = S(
        "in {0:row}, the database gives ? for characters of {1} that it has no Unicode for. Write a `query` that selects hex({1}) in its place, or leaves it out",
        "有 {0} 行的 {1} 含有数据库无法转为 Unicode 的字符，被读成了 ?。请改写为 `query`，用 hex({1}) 代替此列，或不选此列",
    )
    counts_more = S(
        "the database counts {0:row}, and gave {1}. Lift the limit that it, or a proxy before it, puts on a result, or set a `window` with a smaller `step`",
        "数据库统计有 {0} 行，实际只返回 {1} 行。请取消数据库或其代理对结果行数的限制，或设置 `step` 更小的 `window`",
    )
    one_select = S(
        "qsync only reads a database, so a query is one SELECT", "qsync 对数据库只读，query 只能是一条 SELECT"
    )
    value_in_text = S(
        "a {{{{value}}}} is bound, so it can't stand inside quotes or a comment. Join it with ~ inside the braces",
        "{{{{值}}}} 作为参数绑定，不能放在引号或注释里。请在花括号内用 ~ 拼接",
    )
    column_twice = S(
        "the query gives two columns called {0}. Rename one with AS", "查询结果有两列都叫 {0}，请用 AS 改名"
    )
    odd_times = S(
        "a time such as {0} can't be asked for by window. Write a `query` with the times in it",
        "{0} 这种时间无法按窗口读取。请改写为带时间条件的 `query`",
    )
