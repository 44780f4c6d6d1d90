"""What can go wrong between qsync and another system."""

from qsync_tui.wording.messages import Sentence as S


class Link:
    cant_connect = S(
        "can't connect to {0}: {1}. Check the connection's url, and that the system is up",
        "无法连接 {0}：{1}。请检查连接的 url，以及对方系统是否在运行",
    )
    cant_verify = S(
        "can't connect to {0}: {1}. For a private CA, set `ca` on the connection",
        "无法连接 {0}：{1}。如使用私有 CA，请在连接上设置 `ca`",
    )
    no_common_tls = S(
        "can't connect to {0}: {1}. If it asks for a certificate, set `client_certificate` on the connection; for an old server on a private network, set `old_tls: true`",
        "无法连接 {0}：{1}。若对方要求客户端证书，请在连接上设置 `client_certificate`；若是内网的旧服务器，请设置 `old_tls: true`",
    )
    control_character = S(
        "a header holds a line break or another control character; check the connection's headers and secrets",
        "请求头中含有换行或其他控制字符；请检查连接的 headers 和密钥",
    )
    bad_certificate = S(
        "Can't use {0} as a client certificate: {1}. Give PEM files, with the `key` and its `password` if it has one.",
        "无法将 {0} 用作客户端证书：{1}。请提供 PEM 文件，以及私钥 `key` 和它的 `password`（如有）。",
    )
    timed_out = S(
        "no whole reply within {0}, which is the connection's `timeout`", "{0} 内未收到完整响应（连接的 `timeout`）"
    )
    broke = S("the connection broke: {0}", "连接中断：{0}")
    not_http = S("the request can't be sent as HTTP: {0}", "该请求无法按 HTTP 发送：{0}")
    bad_ca = S("Can't use {0} as a CA: {1}. Give a PEM file.", "无法将 {0} 用作 CA：{1}。请提供 PEM 文件。")
    bad_proxy = S(
        "A proxy must be an address such as http://proxy.example.com:3128.",
        "代理应为 http://proxy.example.com:3128 这样的地址。",
    )
    not_an_address = S("the server points to something that isn't an address: {0}", "服务器指向的不是地址：{0}")
    another_host = S(
        "the server points to another host, {0}, and qsync doesn't follow; if that host is right, make it the connection's url",
        "服务器指向了另一台主机 {0}，qsync 不会跟随；若该主机无误，请把它设为连接的 url",
    )
    deferred = S("deferred: the server asked to wait until {0}", "已推迟：服务器要求等到 {0}")
    not_tried = S("not tried, as the server stopped answering: {0}", "未尝试，服务器已不再应答：{0}")
    because = S("{0} ({1})", "{0}（{1}）")
    login_failed = S("login failed: {0}", "登录失败：{0}")
    changed_while_read = S("{0} changed while it was being read. Pull it again.", "{0} 在读取期间被修改，请重新拉取。")


class Reply:
    status = S("HTTP {0}: {1}", "HTTP {0}：{1}")
    bare_status = S("HTTP {0}, with an empty reply", "HTTP {0}，响应为空")
    redirected = S(
        "HTTP {0}: the server points to {1}; check the url and the path", "HTTP {0}：服务器指向 {1}；请检查 url 和 path"
    )
    error = S("error {0}: {1}", "错误 {0}：{1}")
    bare_error = S("error {0}, with no message", "错误 {0}，没有错误说明")
    not_ready = S("HTTP 202: the server hasn't got the rows ready: {0}", "HTTP 202：服务器尚未备好数据：{0}")
    holds_error = S("the reply holds an error: {0}", "响应带有错误：{0}")
    not_saved = S(
        "the reply doesn't say that it was saved: {0}. If that is this system's way of saying so, describe it in the connection's `errors`",
        "响应没有表明已保存：{0}。若该系统就是这样表示成功的，请在连接的 `errors` 中说明",
    )
    twice = S(
        "the reply has {0} twice, with different values, so qsync can't tell which is meant",
        "响应中 {0} 出现了两次，且值不同，无法确定以哪个为准",
    )
    lacks_code = S(
        "the reply has no {0}: {1}. If it comes only with an error, add null to errors.ok",
        "响应中没有 {0}：{1}。若它只在出错时出现，请在 errors.ok 中加入 null",
    )
    empty = S("an empty reply", "空响应")
    lacks = S("the reply has no {0}: {1}", "响应中没有 {0}：{1}")
    lacks_only = S("the reply has no {0}", "响应中没有 {0}")
    no_rows = S("the reply has no {0} (see response.rows): {1}", "响应中没有 {0}（见 response.rows）：{1}")
    not_a_list = S("{0} is not a list (see response.rows): {1}", "{0} 不是列表（见 response.rows）：{1}")
    bad_columns = S(
        "{0} doesn't name each column of the rows once; check response.columns",
        "{0} 未能为每一列给出唯一的名称；请检查 response.columns",
    )
    not_json = S("the reply is not whole JSON or XML: {0}", "响应不是完整的 JSON 或 XML：{0}")
    not_text = S(
        "the reply is not valid {0} text; set `encoding` on the connection",
        "响应不是有效的 {0} 文本；请在连接上设置 `encoding`",
    )
    packed = S(
        "the reply is packed as {0}, whose size qsync can't hold to max_reply_mb; have the server send plain gzip, or no packing",
        "响应的压缩方式为 {0}，无法按 max_reply_mb 限制大小；请让服务器改用单层 gzip，或不压缩",
    )
    too_deep = S("the reply is nested more than {0} levels deep", "响应嵌套超过 {0} 层")
    too_large = S(
        "the reply is over {0} MB. Lower paging.size, or raise max_reply_mb",
        "响应超过 {0} MB。请调小 paging.size，或调大 max_reply_mb",
    )
