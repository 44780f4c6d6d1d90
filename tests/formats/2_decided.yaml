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
strategies:
  flows:
    connection: api
    request:
      path: /flows
      json:
        from: '{{LAST_SYNC_TIME|ms}}'
        to: '{{CURRENT_TIME|ms}}'
        page: '{{PAGE}}'
        size: '{{PAGE_SIZE}}'
        store: '{{store}}'
    response:
      rows: data.items
      total: data.total
    paging:
      size: 10
    key: code
    time: at
    window:
      start: '2026-05-11'
    for_each:
      store:
      - S0
      - S1
  docs:
    connection: api
    request:
      path: /docs
      json:
        from: '{{LAST_SYNC_TIME|ms}}'
        to: '{{CURRENT_TIME|ms}}'
        page: '{{PAGE}}'
        size: '{{PAGE_SIZE}}'
    response:
      rows: data.items
      total: data.total
    paging:
      size: 10
    key: id
    time: at
    window:
      start: '2026-05-11'
reconciliations:
  fund:
    source:
      strategy: flows
      key: code
    target:
      strategy: docs
      key: ref
    compare:
    - source: amount
      target: amount
      as: decimal
    match:
    - within: 1h
