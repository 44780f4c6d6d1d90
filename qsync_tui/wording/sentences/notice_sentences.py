"""Digests of notices, and why a notice wasn't delivered."""

from qsync_tui.wording.messages import Sentence as S


class Digest:
    title = S("qsync: {0:notice}", "qsync：{0} 条通知")
    withheld = S(
        "qsync: the robot refused the words of {0:notice}; run `qsync status`",
        "qsync：机器人拒收了 {0} 条通知的内容；请运行 `qsync status`",
    )
    more = S("and {0} more; run `qsync status` for what is open", "另有 {0} 条；运行 `qsync status` 查看未消除的告警")


class Undelivered:
    waiting = S("{0:notice} not delivered: {1}", "{0} 条通知未送达：{1}")
    refused = S("the {0} robot answered {1}", "{0} 机器人返回{1}")
    unreachable = S("can't reach the {0} robot: {1}", "无法连接 {0} 机器人：{1}")
    not_taken = S("the {0} notifier didn't take it; check its address", "{0} 通知渠道未接收，请检查其地址")
    dingtalk_security = S(
        "Give the robot the keyword qsync, or put its secret in the address, and check this machine's clock",
        "请为机器人添加关键词 qsync，或把加签密钥写入地址，并检查本机时间",
    )
    robot_gone = S(
        "Enable the robot, or add a new one to a group and copy its address",
        "请启用该机器人，或在群里新建一个并复制其地址",
    )
    text_refused = S("Ask the group's owner what the robot may send", "请向群主确认机器人可以发送哪些内容")
    keyword = S("Give the robot the keyword qsync", "请为机器人添加关键词 qsync")
    bad_key = S("Copy the robot's address again", "请重新复制机器人的地址")
    signature = S(
        "Put the robot's secret in the address, and check this machine's clock",
        "请把机器人的签名密钥写入地址，并检查本机时间",
    )
