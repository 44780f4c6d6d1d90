timezone: Asia/Shanghai

strategies:
  bank: {file: bank_*.csv, key: line_no}
  ledger: {file: ledger_*.csv, key: entry_no}
