# Put in your own files and column names. Then: `qsync reconcile main --pull`, or just `qsync`.

timezone: Asia/Shanghai

strategies:                           # CSV, Excel, Parquet, JSON Lines, or a zip of one
  source:
    file: source.xlsx
    key: order_no                     # optional: the row's own id
    time: date                        # optional: needed for ranges and sign-off
  target:
    file: target.xlsx
    key: document_no
    time: date

reconciliations:
  main:
    source: {strategy: source, key: order_no, amount: amount}
    target: {strategy: target, key: reference, amount: amount}      # the column that holds the source's key
