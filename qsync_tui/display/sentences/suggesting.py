"""What `qsync diff` and `qsync suggest` say of the settings that they find in the rows."""

from qsync_tui.messages import Sentence as S


class Guess:
    no_key = S(
        "No key is sure: no columns share their values and also tell the rows apart. Name it with --key SOURCE_COLUMN=TARGET_COLUMN.",
        "找不到可靠的单号：没有哪两列既有相同的值，又能区分各行。请用 --key 来源列=目标列 指定。",
    )
    unique_in = S("unique in {0}: {1}", "{0} 中不重复的列：{1}")
    none_unique = S("no one column is unique in {0}", "{0} 中没有不重复的列")
    no_rows = S(
        "{0} has no rows to find a key in. Name it with --key SOURCE_COLUMN=TARGET_COLUMN.",
        "{0} 没有数据行，无法找出单号。请用 --key 来源列=目标列 指定。",
    )
    not_compared = S("Not compared in {0}: {1}", "{0} 中未比较的列：{1}")
    money_unchecked = S(
        "Money that agrees with nothing on the other side wasn't compared (source: {0}; target: {1}). Run the command below, with --amount or --compare for any that should agree.",
        "有些金额与对方的任何一列都不一致，因此没有比较（来源：{0}；目标：{1}）。请运行下方的命令，并为本应一致的列加上 --amount 或 --compare。",
    )
    command = S("The columns were found in the rows. This command names them:", "各列是根据数据推断的。等价的命令：")
