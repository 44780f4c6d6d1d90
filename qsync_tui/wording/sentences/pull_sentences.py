"""Why a window isn't complete, what was noticed on the way, and what a probe finds."""

from qsync_tui.wording.messages import Sentence as S


class Gap:
    never_read = S("never read", "从未读取")
    not_over = S("not over yet", "尚未结束")
    total_moved = S("the total moved from {0} to {1} while the pages were read", "读取各页期间，总数从 {0} 变成了 {1}")
    fewer_rows = S("the server claimed a total of {0:row}, but gave {1}", "服务器声称总数为 {0} 行，实际给出 {1} 行")
    repeats = S("{0:row} repeated across pages", "{0} 行跨页重复")
    fewer_pages = S("the server claimed {0} pages and gave {1}", "服务器声称 {0} 页，实际给出 {1} 页")
    counts_more = S(
        "the reply's {0} is {1}, and {2:row} came; check that the request pages, and name any total in response.total",
        "响应的 {0} 为 {1}，实际只得到 {2} 行；请检查请求是否分页，并在 response.total 中指明总数",
    )
    at_limit = S(
        "the read ends at {0:row}, where the server has cut other reads short, so it may have a limit",
        "读取止于 {0} 行，而服务器曾在同一位置截断其他读取，可能有行数上限",
    )
    reply_differs = S(
        "a reply with no rows isn't like a good one: {0}; describe the system's codes in the connection's `errors`",
        "一个没有数据的响应与正常响应不同：{0}；请在连接的 `errors` 中说明该系统的返回码",
    )
    promised_more = S("the server promised more rows and gave none", "服务器表示还有数据，却没有给出")
    page_twice = S("a full page came twice", "同一整页出现了两次")
    last_page_promised = S("the last page promised more rows", "最后一页仍表示还有数据")
    other_rows = S("each read gave other rows", "每次读到的行都不同")
    too_short_to_split = S(
        "even when asked for the shortest stretch of time, {0}; check the paging settings, and that the account may see every row",
        "即使只请求最短的时段也是如此：{0}；请检查分页设置，以及账号是否有权查看全部数据",
    )
    healing_stopped = S(
        "{0}; rereading stopped after {1} requests, so check the paging settings, or rerun it when the system is quiet",
        "{0}；重读在 {1} 次请求后停止，请检查分页设置，或等系统空闲时重拉",
    )
    max_pages = S(
        "the read stopped at paging.max_pages ({0}), or in an endless run of empty pages; raise that setting, or lower window.step",
        "读取达到了 paging.max_pages（{0}），或空页没有尽头；请调大该值，或调小 window.step",
    )
    not_in_narrower_reads = S(
        "{0:row} came for the whole window, but not when its parts were asked for; check paging.first",
        "{0} 行在读取整个窗口时出现过，分段读取时却读不到；请检查 paging.first",
    )
    first_page = S(
        "page {0} has rows that no other page has; set paging.first: {0}",
        "第 {0} 页有其他页都没有的行；请设置 paging.first: {0}",
    )
    parent_field_unseen = S(
        "no row of {0} has {1}, which for_each names; check its spelling",
        "{0} 中没有任何一行含有 for_each 指定的 {1}；请检查拼写",
    )
    path_unseen = S(
        "no reply with rows has had {1}; correct or remove response.{0}",
        "带数据的响应中从未出现 {1}；请更正或删除 response.{0}",
    )
    rows_elsewhere = S(
        "no reply has had {0}, and this one has a list at {1}; correct response.rows",
        "响应中从未出现 {0}，而 {1} 处有列表；请更正 response.rows",
    )
    paging_ignored = S(
        "the same {0:row} come whatever page and size are asked for; check the names of the paging parameters",
        "无论请求哪一页、多大页长，都返回相同的 {0} 行；请检查分页参数的名称",
    )
    times_ignored = S(
        "the same rows come for other days, so the server ignores the time parameters; check their names, or remove `window`",
        "请求其他日期也返回相同的行，服务器忽略了时间参数；请检查参数名，或去掉 `window`",
    )
    wrong_zone = S(
        "the rows are about {0} h outside the window; check the connection's timezone",
        "数据偏离窗口约 {0} 小时；请检查连接的 timezone",
    )
    silent = S(
        "no new rows come, and those that were served up to {0} no longer come either; check the account's permissions",
        "没有新数据，且 {0} 之前返回过的行也不再返回；请检查账号权限",
    )
    vanished = S(
        "{0} of {1:known row} have vanished; check the account's permissions, or accept the gap if they were deleted",
        "已知的 {1} 行中有 {0} 行消失；请检查账号权限，若确已删除，请认可该缺口",
    )
    short = S("{0} of {1:page}, {2:row} short: {3}", "{1} 页中只得到 {0} 页，少 {2} 行：{3}")
    on_page = S("page {0}: {1}", "第 {0} 页：{1}")
    expired = S(
        "older than the {0} that can be asked for (window.max_age); accept the gap, or set a later window.start",
        "超出可查询的 {0}（window.max_age）；请认可该缺口，或推迟 window.start",
    )
    too_many_spans = S("that would take too many requests", "所需请求过多")
    too_many_windows = S(
        "That is more than {0} windows. Raise window.step, or set a later window.start.",
        "窗口超过 {0} 个。请调大 window.step，或推迟 window.start。",
    )


class Note:
    without = S("{0:row} without {1}", "{0} 行缺少 {1}")
    without_time = S(
        "{0:row} without a readable {1}; check `time` and `time_format`",
        "{0} 行的 {1} 无法识别；请检查 `time` 和 `time_format`",
    )
    late = S("{0:row} arrived late, dated in time that had been read already", "{0} 行迟到，其日期在此前已读过的时段内")
    split = S("the window was split into {0} parts", "窗口拆成了 {0} 段")
    counts_only = S("counts only, with no confirming read", "仅核对了总数，未重读确认")
    other_rows = S("the confirming read found other rows", "重读确认时读到了不同的行")
    walked = S("what is complete was proven in one read, in order of time", "完整的部分按时间顺序读取一遍即得到证明")
    grew = S("the list grew during the read", "读取期间列表有新增")
    reread_at = S("reread at {0} rows a page", "已按每页 {0} 行重读")
    capped = S(
        "asked for {0}, the server gave {1}; reread at {1} rows a page",
        "每页请求 {0} 行，服务器只给 {1} 行；已按每页 {1} 行重读",
    )
    short_page = S("a short page came before the last", "末页之前出现了不满的页")


class Probe:
    placeholder = S("url: this is a placeholder; fill in your own", "url：这是占位地址，请填入自己的")
    needs_rows_of = S(
        "it is read from the rows of {0}, so `qsync pull` tries it", "它依赖 {0} 的数据，请用 `qsync pull` 试读"
    )
    path_unseen = S(
        "response.{0}: the reply has nothing at {1}; correct the path, or remove the setting",
        "response.{0}：响应中没有 {1}；请更正路径，或删除该项",
    )
    set_rows = S(
        "the reply has no list at {0}; set response.rows: {1}", "响应的 {0} 处没有列表；请设置 response.rows: {1}"
    )
    set_key = S(
        "key: not set yet; {0} tells these rows apart, so set key: {0}",
        "key：尚未设置；{0} 能区分这些行，请设置 key: {0}",
    )
    no_unique_field = S(
        "key: not set yet, and no one field tells these rows apart; give a list of fields",
        "key：尚未设置，且没有单个字段能区分这些行；请给出多个字段",
    )
    second_page = S("the second page fails: {0}; check the paging parameters", "第二页请求失败：{0}；请检查分页参数")
    second_page_same = S(
        "the second page brings no new row, though the reply says there are more; check the paging parameters",
        "响应表示还有数据，第二页却没有新的行；请检查分页参数",
    )
    more_unasked = S(
        "the reply says there are more rows, and the request has no PAGE, OFFSET or NEXT to ask for them; add the one that the API takes",
        "响应表示还有数据，而请求中没有用来翻页的 PAGE、OFFSET 或 NEXT；请加上该接口所用的那一个",
    )
    key_unseen = S("key: no row has {0}; check its spelling", "key：没有任何一行含有 {0}；请检查拼写")
    key_repeats = S(
        "key: {0} repeats in most rows, so it doesn't identify one; name another field, or a list of fields",
        "key：{0} 在多数行中重复，不能唯一标识一行；请改用别的字段，或给出多个字段",
    )
    time_unseen = S(
        "time: no row has a readable {0}; check its name, or set time_format",
        "time：没有一行的 {0} 可识别；请检查字段名，或设置 time_format",
    )
    hours_after = S("the rows' times are {0} hours after the window asked for", "数据的时间比所请求的窗口晚 {0} 小时")
    hours_before = S("the rows' times are {0} hours before the window asked for", "数据的时间比所请求的窗口早 {0} 小时")
    not_at_own_time = S(
        "the row of {0} doesn't come when its own time is asked for", "按 {0} 那一行自己的时间请求，却读不到它"
    )
    wrong_zone = S(
        "{0}, as with a wrong zone. Set the connection's timezone (it is {1})",
        "{0}，时区可能不对。请设置连接的 timezone（当前为 {1}）",
    )


class Balance:
    broken = S(
        "the running balance leaves {0} unaccounted for between {1} and {2}: it is {3} after the first, and {4} before the second. A line may be lost, so export or pull it again",
        "余额不连续，{1} 与 {2} 之间差 {0}：前一行之后余额为 {3}，后一行之前余额为 {4}。可能缺少流水，请重新导出或重拉",
    )
    opens_otherwise = S(
        "{0}:{1}: the file opens with a balance of {2}, and its rows don't start from that. Its first lines may be lost, so export it again",
        "{0} 第 {1} 行：文件注明期初余额 {2}，但明细并非由此开始。开头可能缺了几笔，请重新导出",
    )
    closes_otherwise = S(
        "{0}:{1}: the file closes with a balance of {2}, and its rows don't end at that. Its last lines may be lost, so export it again",
        "{0} 第 {1} 行：文件注明期末余额 {2}，但明细并非到此结束。结尾可能缺了几笔，请重新导出",
    )
    many_breaks = S(
        "the running balance breaks in {0:place}, so check the signs of `amount`, and name the `account` if there are several",
        "余额有 {0} 处不连续，请检查 `amount` 的正负号；若有多个账户，请设置 `account`",
    )
    no_number = S(
        "the amount or the balance is no number in {0:row}, such as {1} ({2}); correct those rows",
        "有 {0} 行的金额或余额不是数字，如 {1}（{2}）；请更正这些行",
    )
