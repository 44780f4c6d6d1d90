"""Sentences that any part may need."""

from qsync_tui.wording.messages import Sentence as S


class General:
    did_you_mean = S("Did you mean {0}?", "是不是 {0}？")
    choose_from = S("Choose from: {0}.", "可选：{0}。")
    none_configured = S("None is configured.", "尚未配置任何一项。")
    cant_read = S("Can't read {0}: {1}.", "无法读取 {0}：{1}。")
    cant_write = S("Can't write {0}: {1}.", "无法写入 {0}：{1}。")
    not_a_duration = S(
        "{0} is not a duration. Write it as 30s, 10m, 2h or 7d.", "{0} 不是时长。请写成 30s、10m、2h 或 7d。"
    )
    not_a_time = S(
        "{0} is not a time. Write 2026-03-02, '2026-03-02 14:30' or -2h.",
        "{0} 不是时间。请写成 2026-03-02、'2026-03-02 14:30' 或 -2h。",
    )
    variable_not_set = S(
        "${{{0}}} is not set. Export {0}, or put it in the .env beside the config.",
        "${{{0}}} 未设置。请导出环境变量 {0}，或写入配置文件旁的 .env。",
    )
    no_such = S("There is no {0} called {1}. {2}", "没有名为 {1} 的{0}。{2}")
    nothing_called = S("Nothing is called {0}. {1}", "没有名为 {0} 的项目。{1}")
    labelled = S("{0}: {1}", "{0}：{1}")
    and_more = S("{0} (and {1} more)", "{0}（另有 {1} 项）")
