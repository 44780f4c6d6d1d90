"""Sentences that any part may need."""

from qsync_tui.messages import Sentence as S


class General:
    did_you_mean = S("Did you mean {0}?", "是不是 {0}？")
    choose_from = S("Choose from: {0}.", "可选：{0}。")
    none_configured = S("None is configured.", "尚未配置任何一项。")
    cant_read = S("Can't read {0}: {1}.", "无法读取 {0}：{1}。")
    cant_write = S("Can't write {0}: {1}.", "无法写入 {0}：{1}。")
