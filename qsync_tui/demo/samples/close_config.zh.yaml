timezone: Asia/Shanghai

strategies:
  bank: {file: bank_*.csv, key: 流水号}
  ledger: {file: ledger_*.csv, key: 凭证号}
