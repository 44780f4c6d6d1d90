"""Sentences about exported files. `{0}` is the file, wherever there is one."""

from qsync_tui.wording.messages import Sentence as S


class File:
    no_such_file = S(
        "Can't read {0}: there is no such file. Check its name and folder.",
        "无法读取 {0}：文件不存在。请检查文件名和目录。",
    )
    damaged = S(
        "Can't read {0}: it is damaged or cut short ({1}). Export it again.",
        "无法读取 {0}：文件已损坏或不完整（{1}）。请重新导出。",
    )
    locked = S("{0} is locked with a password. Save a copy without one.", "{0} 设有密码。请另存一份不带密码的文件。")
    changed = S(
        "{0} changed while it was being read. Try again once it is saved.", "{0} 在读取期间被改动。请等保存完成后重试。"
    )
    empty = S("{0} is empty. Export it again.", "{0} 是空文件。请重新导出。")
    not_text = S(
        "{0} is not text or a workbook. Save it as CSV in UTF-8, .xlsx, Parquet or JSON Lines.",
        "{0} 不是文本，也不是工作簿。请另存为 UTF-8 编码的 CSV、.xlsx、Parquet 或 JSON Lines。",
    )
    bad_encoding = S(
        "{0}:{1}: a character is broken, or the encoding isn't clear. Save the file as UTF-8, or name its encoding: `--encoding` for `diff`, and `encoding` on a strategy.",
        "{0} 第 {1} 行：有乱码，或无法确定编码。请将文件另存为 UTF-8，或指定编码：`diff` 用 `--encoding`，方案用 `encoding`。",
    )
    other_bank_format = S(
        "{0} is a bank statement in {1} format, which qsync doesn't read. Download it as CSV, Excel, MT940 or CAMT.053.",
        "{0} 是 {1} 格式的银行对账单，qsync 不支持。请改为下载 CSV、Excel、MT940 或 CAMT.053 格式。",
    )

    unpacks_too_large = S(
        "{0} is too large: it unpacks to over {1} MB, which is the limit for its size. Unpack it first.",
        "{0} 太大：解压后超过 {1} MB 的上限。请先自行解压。",
    )
    too_large = S(
        "{0} is too large: it holds {1} MB, and the limit for its kind is {2} MB. Save it as plain CSV, or split it.",
        "{0} 太大：内容有 {1} MB，此类文件的上限是 {2} MB。请另存为不压缩的 CSV，或拆成几个文件。",
    )
    too_many_cells = S(
        "{0} is too large: it spans over {1} cells, which is the limit. Delete stray cells, or save it as CSV.",
        "{0} 太大：超过 {1} 个单元格的上限。请删除表格以外的零散单元格，或另存为 CSV。",
    )
    too_many_members = S(
        "{0} holds over {1} files, which is the limit. Unpack the one to read.",
        "{0} 内的文件超过 {1} 个的上限。请解压出要读取的文件。",
    )
    too_wide = S(
        "{0} has over {1} columns, which is the limit. Export fewer.", "{0} 超过 {1} 列的上限。请少导出一些列。"
    )
    long_line = S(
        "{0} has a line of over {1} MB, which is the limit. Check that it is a table, with a row on each line.",
        "{0} 有一行超过 {1} MB 的上限。请确认它是每行一条记录的表格。",
    )

    no_sheet = S("{0} has no sheet {1}. {2}", "{0} 没有工作表 {1}。{2}")
    several_sheets = S(
        "{0} has these columns on several sheets: {1}. Name the sheet: `--source-sheet` or `--target-sheet` for `diff`, and `sheet` on a strategy.",
        "{0} 的多个工作表都有这些列：{1}。请指定工作表：`diff` 用 `--source-sheet` 或 `--target-sheet`，方案用 `sheet`。",
    )
    no_member = S("{0} holds no file with these columns. {1}", "{0} 内没有包含这些列的文件。{1}")
    several_members = S(
        "{0} has these columns in several files: {1}. Unpack the one to read, or name it as the sheet.",
        "{0} 内的多个文件都有这些列：{1}。请解压出要读取的文件，或把它的文件名填作工作表名。",
    )
    no_column = S("{0} has no column {1}. {2}", "{0} 没有“{1}”列。{2}")
    two_columns = S("{0} has two columns called {1}. Rename one.", "{0} 有两列都叫“{1}”。请给其中一列改名。")
    over_several_columns = S(
        "{0}: the heading {1} stands over several columns: {2}. Name the ones that you mean.",
        "{0}：“{1}”下分为几列：{2}。请指明要用哪几列。",
    )
    second_table = S(
        "{0}:{1}: a second table has these columns under another header. Give each table a file of its own.",
        "{0} 第 {1} 行：另一张表也有这些列，但表头不同。请把每张表单独存为一个文件。",
    )
    ragged = S(
        "{0}:{1}: {2:cell} under {3:heading}. Put quotes around a value that holds {4}.",
        "{0} 第 {1} 行：表头只有 {3} 列，这一行却有 {2} 列。含有 {4} 的内容请加上双引号。",
    )
    split_amount = S(
        "{0}:{1}: {2} is two cells, and looks like one amount. Put quotes around it. If it is two values, give the first its decimals.",
        "{0} 第 {1} 行：{2} 被分成了两列，但看起来是一个金额。请加上双引号；如果确实是两个值，请给前一个补上小数位。",
    )
    stray_quote = S(
        "{0}:{1}: not valid CSV. Look for a stray quote, or download the file again if it stops there.",
        "{0} 第 {1} 行：CSV 格式有误。请检查是否有多余的双引号；如果文件到此中断，请重新下载。",
    )
    swallowed_rows = S(
        "{0}:{1}: a stray quote makes one cell of the rows below it. Remove the quote. If they really are one cell, save the file as .xlsx.",
        "{0} 第 {1} 行：多余的双引号把下面几行并进了一个单元格。请删去该引号；如果确实是一个单元格，请另存为 .xlsx。",
    )
    cut_off = S(
        "{0}:{1}: the file stops inside a row, after {2} of its {3} cells. Download it again. If the row is whole, add a line end after it.",
        "{0} 第 {1} 行：文件在一行的中途中断，{3} 列只有 {2} 列。请重新下载；如果这一行本来就完整，请在行尾加一个换行。",
    )
    page_cut_off = S("{0} stops inside a row. Download it again.", "{0} 在一行的中途中断。请重新下载。")
    no_closing_balance = S(
        "{0}: statement {1} stops before its closing balance. Download it again.",
        "{0}：对账单 {1} 在期末余额之前中断。请重新下载。",
    )
    formula_without_result = S(
        "{0}:{1}: {2} holds a formula that was saved without its result. Open the file in a spreadsheet program, and save it again.",
        "{0} 第 {1} 行：“{2}”列的公式没有保存计算结果。请用表格软件打开后重新保存。",
    )
    not_an_object = S("{0}:{1}: expected one JSON object on each line.", "{0} 第 {1} 行：每行应是一个 JSON 对象。")
    mixed_decimals = S(
        "{0}:{1}: {2} has both decimal commas ({4}) and points ({5}), so {3} is ambiguous. Write them all one way.",
        "{0} 第 {1} 行：“{2}”列的小数点既有逗号（{4}）又有圆点（{5}），无法确定 {3} 是多少。请统一写法。",
    )
    unsure_decimals = S(
        "{0}:{1}: in {2}, {3} is ambiguous, as another column has decimal commas ({4}). "
        "Write it with two or four decimals, or with no thousands separator.",
        "{0} 第 {1} 行：另一列用逗号作小数点（{4}），无法确定“{2}”列的 {3} 是多少。"
        "请写成两位或四位小数，或去掉千位分隔符。",
    )

    counts_more = S(
        "{0}:{1}: the file counts {2:row}, and holds {3}. Export it again. If you took rows out yourself, take that line out too",
        "{0} 第 {1} 行：文件注明有 {2} 笔，实际只有 {3} 笔。请重新导出；如果是你自己删过行，请把这一行也删去",
    )
    adds_up_otherwise = S(
        "{0}:{1}: the file gives {3} as a total of {2}, which its rows don't bear out: all of them add up to {4}. Export it again. If you changed rows yourself, take that line out",
        "{0} 第 {1} 行：文件注明“{2}”合计 {3}，与明细不符：全部明细相加为 {4}。请重新导出；如果是你自己改过明细，请删去这一行",
    )
    unbalanced = S(
        "{0}: in statement {1}, the opening balance and the entries come to {2}, and the closing balance is {3}. Download it again",
        "{0}：对账单 {1} 的期初余额加发生额为 {2}，而期末余额是 {3}。请重新下载",
    )
    statement_counts_more = S(
        "{0}: statement {1} lacks {2:entry|entries} by its own count. Download it again",
        "{0}：对账单 {1} 比它注明的笔数少 {2} 笔。请重新下载",
    )
    page_lacking_before = S(
        "{0}: statement {1} goes on from a page that is lacking. Download all its pages",
        "{0}：对账单 {1} 缺少前一页。请下载它的全部页面",
    )
    page_lacking_after = S(
        "{0}: statement {1} goes on to a page that is lacking. Download all its pages",
        "{0}：对账单 {1} 缺少后一页。请下载它的全部页面",
    )
    statement_lacking = S(
        "{0}: statement {1} opens with {2}, which no other statement of its account closes with. Download the one before it too",
        "{0}：对账单 {1} 的期初余额 {2} 与同一账户其他对账单的期末余额都接不上。请把它之前的对账单也下载下来",
    )

    not_a_pair = S(
        "{0}:{1}: expected two columns, a value and its code.", "{0} 第 {1} 行：应有两列，即值和对应的编码。"
    )
    pairs_on_sheets = S(
        "{0} has several sheets: {1}. Keep only the one with the values and codes.",
        "{0} 有多个工作表：{1}。请只保留填有值和编码的那一个。",
    )
    code_first = S(
        "{0}:{1}: the codes come first. Put the values in the first column, and their codes in the second.",
        "{0} 第 {1} 行：编码在第一列。请把值放在第一列，编码放在第二列。",
    )
    mapped_twice = S(
        "{0}:{1}: {2} is mapped twice, to {3} and to {4}. Keep one.",
        "{0} 第 {1} 行：{2} 对应了两个编码：{3} 和 {4}。请只保留一个。",
    )

    titles = S("{0}: left out {1:title row}, from line {2}", "{0}：已略去 {1} 行标题，始于第 {2} 行")
    headers = S("{0}: left out {1:repeated header}, from line {2}", "{0}：已略去 {1} 行重复的表头，始于第 {2} 行")
    units = S("{0}: left out {1:row} of units, from line {2}", "{0}：已略去 {1} 行计量单位，始于第 {2} 行")
    totals = S("{0}: left out {1:total or subtotal row}, from line {2}", "{0}：已略去 {1} 行合计或小计，始于第 {2} 行")
    remarks = S(
        "{0}: left out {1:remark or signature line}, from line {2}", "{0}：已略去 {1} 行说明或签字栏，始于第 {2} 行"
    )
    summaries = S("{0}: left out {1:row} of a summary table, from line {2}", "{0}：已略去 {1} 行汇总表，始于第 {2} 行")
    strays = S(
        "{0}: left out {1:row} with nothing under the headings, from line {2}",
        "{0}：已略去 {1} 行表格以外的零散内容，始于第 {2} 行",
    )
    beyond = S(
        "{0}: in {1:row}, cells beyond the last heading weren't read, from line {2}",
        "{0}：有 {1} 行在最后一列表头之外还有内容，这些内容未读取，始于第 {2} 行",
    )
    not_booked = S(
        "{0}: left out {1:entry|entries} that the bank hasn't booked yet", "{0}：已略去 {1} 笔银行尚未入账的交易"
    )
    read_as = S(
        "{0}: read as {1}. If its text looks wrong, name its encoding", "{0}：按 {1} 编码读取。如有乱码，请指定编码"
    )
    other_sheets = S("{0}: read the sheet {1}, and not {2}", "{0}：已读取工作表 {1}，未读取 {2}")
    other_members = S("{0} was read, and not {1}", "已读取 {0}，未读取 {1}")
