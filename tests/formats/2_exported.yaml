timezone: Asia/Shanghai
connections:
  api:
    url: http://api.test
    rate_limit: 10000/s
    retries: 2
    errors:
      code: code
      message: msg
      retry:
      - 429
  erp:
    url: sqlite:///erp.db
strategies:
  bank:
    file: bank.csv
    key:
    - 行
    - 流水号
    time: 时间
    fields:
      signed: '{{ 金额|decimal * (-1 if 方向 == ''付'' else 1) }}'
  shops:
    file: shops.pq
    key: code
    fields:
      fee: lines.0.fee
      code: '{{ ''S'' ~ code }}'
  ledger:
    connection: erp
    query: select * from vouchers where bank = {{house}}
    for_each:
      house:
      - 甲
      - 乙
    key: id
    time: made
    fields:
      yuan: '{{ fen / 100 }}'
reconciliations:
  fund:
    source:
      strategy: bank
      key:
      - 行
      - 流水号
      amount: signed
    target:
      strategy: ledger
      key:
      - house
      - ref
      amount: yuan
    grace: '0'
deliveries:
  save:
    reconciliation: fund
    connection: api
    request:
      path: /save
      json:
        ref: '{{流水号}}'
        amount: '{{signed}}'
