"""What `qsync import-qeasy` refuses, and what it leaves to do."""

from qsync_tui.wording.messages import Sentence as S


class Qeasy:
    side_option = S(
        "The side that an object was copied from, if it doesn't say. Repeat it for each such object.",
        "对象未注明方向时，指明它复制自哪一侧。有多个时依次重复。",
    )
    not_json = S("Not valid JSON at line {0}: {1}.", "第 {0} 行不是有效的 JSON：{1}。")
    no_api = S(
        "That JSON has no `api`, so it isn't a Qeasy source or target object.",
        "该 JSON 没有 `api`，不是轻易云的源平台或目标平台配置。",
    )
    wrong_shape = S("That is not in the shape of Qeasy metadata ({0}).", "内容不符合轻易云元数据的结构（{0}）。")
    nothing = S(
        "There is nothing to import. Paste the source object, as JSON.", "没有可导入的内容。请粘贴源平台配置的 JSON。"
    )
    which_side = S(
        "{0} doesn't say whether it reads or writes, and a write must never run as a pull. Add --side source or --side target, for the side that you copied it from.",
        "{0} 未注明是查询还是写入，而写入接口绝不能当作拉取运行。请按复制来源加上 --side source（源平台）或 --side target（目标平台）。",
    )
    no_op = S(
        "{0} is a no-op, so it gives no config. As a target it means stage only: the rows are pulled, and not delivered",
        "{0} 是空操作，不生成配置。作为目标时表示只暂存、不写入",
    )
    left_out = S("`{0}` was left out, as it can't be translated: {1}", "`{0}` 无法转换，已略去：{1}")
    not_translated = S("`{0}` was not translated: {1}", "`{0}` 未转换：{1}")
    condition = S(
        "`{0}` was not translated, so no row is filtered out. Give the reconciliation a `where`, or the delivery an `only`: {1}",
        "`{0}` 未转换，因此不会过滤任何行。请在对账上设置 `where`，或在补单上设置 `only`：{1}",
    )
    no_path = S(
        "`{0}` is an operation's name, not a path: set request.path from the vendor's manual",
        "`{0}` 是操作名而不是路径：请按厂商文档设置 request.path",
    )
    sql = S(
        "this is a database, which qsync only reads: give its strategy a `query` in place of the request",
        "这是数据库，qsync 对它只读：请在方案中用 `query` 代替 request",
    )
    define_source = S(
        "give the connection `{0}` its url or vendor, and its auth, and set a crontab: the metadata holds none of them",
        "请为连接 `{0}` 填写 url 或 vendor 以及 auth，并设置 crontab：元数据中没有这些内容",
    )
    define_target = S(
        "define the connection `{0}`, and the reconciliation `{1}`, which decides what is sent",
        "请定义连接 `{0}` 和对账 `{1}`，发送哪些行由对账决定",
    )
    probe = S(
        "`qsync check --probe` will suggest response.rows, response.total and time",
        "`qsync check --probe` 会给出 response.rows、response.total 和 time 的建议",
    )
    galaxy = S(
        "this is a Kingdee Galaxy query: use vendor: kingdee_galaxy",
        "这是金蝶云星空的单据查询：请使用 vendor: kingdee_galaxy",
    )
    no_key = S("neither `id` nor `number` names a field: set key", "`id` 和 `number` 都未指明字段：请设置 key")
    no_paging = S(
        "no page number was recognised. If the API has pages, put {{{{PAGE}}}} or {{{{OFFSET}}}} in the request",
        "未识别出页码。若接口分页，请在请求中写入 {{{{PAGE}}}} 或 {{{{OFFSET}}}}",
    )
    set_start = S("set window.start to where history begins", "请把 window.start 设为历史数据的起点")
    now_start = S(
        "`{0}` was {1}; it is now the window's start, and window.overlap keeps the reach",
        "`{0}` 原为 {1}，现为窗口起点，回看的时长由 window.overlap 保留",
    )
    now_end = S(
        "`{0}` was {1}; it is now the window's end, and window.settle keeps the delay",
        "`{0}` 原为 {1}，现为窗口终点，延后的时长由 window.settle 保留",
    )
    in_seconds = S(
        "`{0}` has no filter, so it is sent as seconds; write |ms if the API takes milliseconds",
        "`{0}` 没有过滤器，按秒发送；若接口要求毫秒，请改为 |ms",
    )
    detail_rows = S(
        "`{0}` sends {1}, Qeasy's name for the row's detail list: put the source's own field in its place",
        "`{0}` 发送的 {1} 是轻易云对明细列表的称呼：请改为来源中的实际字段",
    )
