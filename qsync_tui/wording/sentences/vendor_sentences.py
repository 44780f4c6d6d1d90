"""What vendors' errors mean, what to do about them, and what a probe finds of a preset."""

from qsync_tui.wording.messages import Sentence as S


class Remedy:
    after = S("{0}. {1}", "{0}。{1}")
    credentials = S("Check the connection's auth: {0}", "请检查连接的 auth：{0}")
    login_by_hand = S(
        "Failed logins lock the account, so the schedule won't try again. Run `qsync pull` once it is corrected",
        "多次登录失败会锁定账号，定时任务不再重试。更正后请运行 `qsync pull`",
    )
    may_be_success = S(
        "If {0} means success in this system, add it to the connection's errors.ok",
        "若 {0} 在该系统中表示成功，请把它加入连接的 errors.ok",
    )
    signature = S("Check the key and the secret under auth", "请检查 auth 中的应用标识和密钥")
    clock = S("Check this machine's clock", "请检查本机时间")
    hupun_clock = S(
        "Check this machine's clock, or try options: {{timestamp: seconds}}",
        "请检查本机时间，或试试 options: {{timestamp: seconds}}",
    )
    allow_address = S(
        "Add this machine's public IP address to the app's allowed list", "请把本机的公网 IP 加入应用的白名单"
    )
    permission = S("Grant the app this API in the vendor's console", "请在厂商的开放平台为应用开通此接口")
    user_permission = S("Grant auth.user this form in the account book", "请在账套中为 auth.user 授予此单据的权限")
    column = S("Check response.columns and the form's id", "请检查 response.columns 和单据标识")
    captcha = S("Log in once on the site's own page, to clear the captcha", "请先在网页上登录一次，以解除验证码")
    lengths = S(
        "Check auth.app_secret. If the request has Chinese in it, try options: {{lengths: bytes}}",
        "请检查 auth.app_secret。若请求含有中文，可试试 options: {{lengths: bytes}}",
    )


class Refusal:
    token_expired = S(
        "the access_token has expired and can't be refreshed. Authorise the app again, and set the new access_token, refresh_token and token_expires",
        "access_token 已过期且无法刷新。请重新授权应用，并填入新的 access_token、refresh_token 和 token_expires",
    )
    bad_expiry = S(
        "auth.token_expires is not a time. Write it as '2026-04-01 08:00'",
        "auth.token_expires 不是时间。请写成 '2026-04-01 08:00'",
    )
    no_book = S(
        "no account book with a live authorisation fits auth.outer_instance_id and auth.account_id. Correct them, or authorise the app again. Listed: {0}",
        "没有与 auth.outer_instance_id、auth.account_id 相符且授权有效的账套。请更正，或重新授权应用。返回的账套：{0}",
    )
    several_books = S(
        "several account books are authorised: {0}. Set auth.account_id to the number of yours",
        "有多个已授权的账套：{0}。请把 auth.account_id 设为本账套的编号",
    )
    book_unchecked = S("the saved token may be of another account book", "已保存的令牌可能属于其他账套")
    secret_and_salt = S(
        "auth.app_secret has two parts here: secret:salt", "此处的 auth.app_secret 应为 secret:salt 两段"
    )
    gateway_app = S(
        "auth.app_id doesn't end in _ and 32 characters, as signing each call needs. Copy it again, or set options: {{login: secret}}",
        "auth.app_id 不是以 _ 加 32 个字符结尾，无法逐次签名。请重新复制，或设置 options: {{login: secret}}",
    )
    foreign_host = S(
        "the server names another host for this tenant, {0}. If that is right, set the connection's url to the gateway and auth.token_url to the token service",
        "服务器为此租户指定了另一台主机 {0}。若无误，请把连接的 url 设为网关地址，auth.token_url 设为令牌服务地址",
    )
    empty_reply = S(
        "an empty reply, which may mean a lost session or a wrong path", "空响应，可能是会话已失效，或路径有误"
    )
    not_saved = S(
        "the target said: {0}. If that means saved, set it as options.saved on the connection",
        "目标系统回复：{0}。若这表示已保存，请把它设为连接的 options.saved",
    )
    row_refused = S("the target said ok, but not for the row: {0}", "目标系统返回成功，但未接收该行：{0}")


class Caveat:
    no_taobao = S(
        "Taobao and Tmall orders are never in this listing; only Alibaba's Qimen gateway serves them",
        "此接口不含淘宝、天猫订单，它们只能通过阿里奇门网关获取",
    )
    no_pinduoduo = S("Pinduoduo orders are left out too", "也不含拼多多订单")
    plain_http = S(
        "the documented address is plain HTTP; set `url` to https:// if your account takes it",
        "文档给出的地址是明文 HTTP；若账号支持，请把 `url` 改为 https://",
    )
    quiet_changes = S(
        "some changes don't move update_time; only the `sweep` finds those, as far as its lookback",
        "有些修改不会更新 update_time，只能靠 `sweep` 在其 lookback 范围内发现",
    )
    reads_all = S(
        "no filter says what has changed, so each pull reads every contract, whatever window.start is. If that is too many, use the preset contracts_entered",
        "没有按修改时间筛选的条件，因此无论 window.start 为何，每次都读取全部合同。若数量过多，请改用预设 contracts_entered",
    )
    edits_unseen = S(
        "a contract that is edited later is seen again only by the `sweep`, as far as its lookback",
        "事后修改的合同只能靠 `sweep` 在其 lookback 范围内重新读到",
    )


class Preset:
    contradicted = S("the preset {0} assumes {1}", "预设 {0} 假定{1}")
    field = S(
        "a field {0}, which no row has; use your site's name for it wherever the config has that one",
        "有字段 {0}，但没有一行含有它；配置中用到它的地方请改用本系统的字段名",
    )
    size = S(
        "pages of {0}, and the server gave {1} of {2}; set paging: {{size: {1}, max_size: {1}}}",
        "每页可取 {0} 行，但服务器只给了 {2} 行中的 {1} 行；请设置 paging: {{size: {1}, max_size: {1}}}",
    )
    pages_turn = S(
        "that the next page brings other rows, and it brought none; check the paging parameters and paging.first",
        "下一页会返回其他行，但并没有；请检查分页参数和 paging.first",
    )
    deletions = S(
        "that `deletions` lists only deleted rows, and it lists live ones; correct it, or set deletions: null",
        "`deletions` 只列出已删除的行，但它列出了现存的行；请更正，或设置 deletions: null",
    )
    also_answers = S("that this is answered too: {0}, but {1}", "此请求也能得到应答：{0}，但{1}")
    works_with = S("the server gives rows with {0}; set that", "改用 {0} 后服务器返回了数据，请照此设置")
    unseen_fields = S(
        "{1} names the field {0}, which none of these rows has; unless other rows do, correct it there",
        "{1} 用到了字段 {0}，但这些行都没有；除非其他行有此字段，否则请在该处更正",
    )
