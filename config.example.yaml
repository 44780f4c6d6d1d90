# Five strategies that operators run, the strategies that read their targets, and three reconciliations,
# each with a delivery that repairs it.
# `qsync demo` runs this file against simulated vendors. To have a config written for you, see docs/setting-up.md.
# Every setting is in docs/configuration.md. Secrets come from the environment, or from a .env beside this file.

database: qsync.duckdb              # paths are relative to this file
timezone: Asia/Shanghai             # for schedules and display, and the default for connections

connections:
  hupun:
    vendor: hupun                   # brings the url, signing, error codes and limits
    auth: {app_key: "${HUPUN_KEY}", app_secret: "${HUPUN_SECRET}"}
  jushuitan:
    vendor: jushuitan
    auth: {app_key: "${JUSHUITAN_KEY}", app_secret: "${JUSHUITAN_SECRET}"}
  kingdee:
    vendor: kingdee_yxc
    auth:
      client_id: "${KINGDEE_CLIENT_ID}"
      client_secret: "${KINGDEE_CLIENT_SECRET}"
      outer_instance_id: "${KINGDEE_INSTANCE}"
      # account_id: "1003"          # needed only where several account books are authorised
  okki:
    vendor: okki
    auth: {client_id: "${OKKI_CLIENT_ID}", client_secret: "${OKKI_CLIENT_SECRET}"}
  zhibang:
    vendor: zhibang
    url: https://zhibang.example.com          # each customer has its own host
    auth: {user: "${ZHIBANG_USER}", password: "${ZHIBANG_PASSWORD}"}
  finance:                          # a plain REST API needs no vendor
    url: https://finance.example.com
    auth: {type: bearer, token: "${FINANCE_TOKEN}"}
    errors: {code: code, message: msg, ok: [0], retry: [429]}       # errors inside HTTP 200
  workflow:
    url: https://workflow.example.com
    auth: {type: header, name: X-Api-Key, value: "${WORKFLOW_KEY}"}
    errors: {code: code, message: msg, ok: [0], retry: [429]}
  settlement:
    url: https://settlement.example.com
    auth: {type: bearer, token: "${SETTLEMENT_TOKEN}"}
    errors: {code: code, message: msg, ok: [0]}
    rate_limit: 2/s
    quiet_hours: "09:00-18:00"      # no scheduled request while people are using it

strategies:
  fund_flows:
    connection: finance
    request:                        # as the vendor's manual shows it
      method: POST
      path: /fund/list
      json:
        startdate: "{{LAST_SYNC_TIME|ms}}"
        enddate: "{{CURRENT_TIME|ms}}"
        page: "{{PAGE}}"
        limit: "{{PAGE_SIZE}}"
    response: {rows: data.list, total: data.total}
    paging: {size: 100}
    key: fundCode
    time: transTime                 # the field that the window filters on
    window: {start: 2026-03-01}
    mapped: {transTypeName: trans_type, handlerEntityName: entity}
    lookup:                         # lets `qsync explain` ask for one key right now
      request: {method: POST, path: /fund/list, json: {fundCode: "{{KEY}}"}}
    crontab: "1-59/10 7-23 * * *"
  fund_docs:                        # a target is read by a strategy too
    connection: workflow
    request:
      method: POST
      path: /fund/documents
      json:
        startdate: "{{LAST_SYNC_TIME|ms}}"
        enddate: "{{CURRENT_TIME|ms}}"
        page: "{{PAGE}}"
        limit: "{{PAGE_SIZE}}"
    response: {rows: data.list, total: data.total}
    paging: {size: 100}
    key: id                         # its own id, so that two documents for one flow stay two
    time: createTime
    window: {start: 2026-03-01}
    deleted_when: {status: voided}
    crontab: "4-59/10 7-23 * * *"

  transfers:
    connection: hupun
    preset: transfer_orders         # cuts requests to the last 90 days, and alerts on older history never read
    window: {start: 2026-03-01}
    lookup:
      request:
        path: /erp/allocation/changebill/query
        form: {bill_code: "{{KEY}}", page: 1, limit: 200}
    crontab: "*/5 8-23 * * *"

  materials:
    connection: jushuitan
    preset: skus                    # keyed by autoid, so an item whose code is edited stays one item
    window: {start: 2026-03-01}     # it can't be asked without times, so start before the oldest item
    fields:                         # the same values, under the names that the target uses
      material_code: sku_id
      material_name: name
      spec_model: properties_value
      barcode: sku_code
      category_id: c_id
      enable: enabled
      create_time: created
    required: [material_code]
    mapped: {category_id: category}
    crontab: "*/10 7-21 * * *"
    sweep: {crontab: "40 3 1 * *", lookback: all}       # the monthly full check
  kingdee_items:
    connection: kingdee
    preset: materials               # the disabled ones too, or they would look missing and be sent again
    window: {initial: full}         # the first run sends no times
    time_is_stamp: true             # Kingdee stamps each write, so a delivery rereads only what is new
    crontab: "5-59/10 7-21 * * *"
    sweep: {crontab: "50 3 1 * *", lookback: all}

  sales_orders:
    connection: okki
    preset: sales_orders            # also lists deleted orders
    window: {start: 2026-03-01}
    required: [order_id, account_date]
    crontab: "*/15 7-22 * * *"
    breakers: {failures: 8, empty_runs: 192, missing_fields: 1}     # two hours; three days; one row
  contracts:
    connection: zhibang
    preset: contracts
    window: {initial: full}         # every pull reads them all: no filter says what has changed
    crontab: "10 2,12,18 * * *"

  ledger:
    connection: settlement
    request:
      method: POST
      path: /ledger/list
      json:
        settlementDate: "{{PERIOD}}"          # 202603, then 202604…
        companyName: "{{entity}}"
        channelCode: "{{channel}}"
        page: "{{PAGE}}"
        size: "{{PAGE_SIZE}}"
    response: {rows: data.records, total: data.total}
    paging: {size: 100, max_size: 1000}
    key: id
    time: settlementDate
    window: {start: 2026-01-01, period: month, overlap: 10d, pause: 5s}     # last month is reread until the 10th
    for_each:
      entity: [杭州示例贸易有限公司, 上海示例电子商务有限公司]
      channel: [TMALL, JD]
    fields:
      entity_code: "{{companyName|mapped('entity')}}"
      channel_code: "{{channelCode|mapped('channel')}}"
    export: exports/ledger.parquet  # rewritten after each complete pull, for whatever books it onward
    crontab: "3 2 * * *"

mappings:                           # inline, or the path of a two-column CSV. Codes are text as typed.
  trans_type:
    收款: RECEIPT
    付款: PAYMENT
    转账: TRANSFER
    退款: REFUND
    平台服务费: SERVICE_FEE
  entity: {杭州示例贸易有限公司: "001", 上海示例电子商务有限公司: "002"}
  channel: {TMALL: "010", JD: "020"}
  category: {101: WJ, 102: BZ, 103: DZ}
  customer: {7001: 31, 7002: 32, 7003: 33}    # OKKI's company to Zhibang's ord

reconciliations:
  fund:
    source: {strategy: fund_flows, key: fundCode, amount: amount}
    target: {strategy: fund_docs, key: biReferenceId, amount: formData.amount}
    compare:
      - {source: transTypeName, target: formData.type, mapping: trans_type}
      - {source: details, target: lineCount, as: count}
    writer_crontab: "8-59/10 7-23 * * *"      # grace, 30m by default, starts at the writer's next run
    crontab: "6 8-23 * * *"
    depends_on: [fund_flows, fund_docs]
  material:
    source: {strategy: materials, key: material_code, where: {enable: 1}}     # disabled items stay out
    target: {strategy: kingdee_items, key: number}
    compare:
      - {source: material_name, target: name}
      - {source: category_id, target: parent_number, mapping: category}
    crontab: "30 21 * * *"
    depends_on: [materials, kingdee_items]
  order:
    source: {strategy: sales_orders, key: order_no, amount: amount}
    target: {strategy: contracts, key: htid, amount: moneyall}
    compare:                        # a Zhibang site has its own columns: `qsync check --probe` lists them
      - {source: account_date, target: dateQD, as: time}
    crontab: "23 2 * * *"
    depends_on: [sales_orders, contracts]

deliveries:
  fund_save:                        # on its crontab only after `qsync resume fund_save`
    reconciliation: fund
    connection: workflow
    request:
      method: POST
      path: /fund/save
      json:
        biReferenceId: "{{fundCode}}"         # passed through byte for byte
        listId: "{{listId}}"
        formData:
          $text:                    # this target wants formData as JSON text
            amount: "{{amount}}"
            type: "{{transTypeName|mapped('trans_type')}}"
            entity: "{{handlerEntityName|mapped('entity')}}"
    batches:                        # the header first, then the detail rows
      rows: details
      size: 50
      arrived: lineCount
      request:
        method: POST
        path: /fund/lines
        json: {biReferenceId: "{{fundCode}}", lines: "{{BATCH}}"}
    # only: {storeCode: [S001, S002]}         # to start with a few stores
    crontab: "8-59/10 7-23 * * *"
    depends_on: [fund_flows]
  material_save:
    reconciliation: material
    connection: kingdee
    preset: material                # creates; it never updates
    request:
      json:
        number: "{{material_code}}"
        name: "{{material_name}}"
        base_unit_id: "1"           # differs from book to book: /jdy/v2/bd/measure_unit lists yours
        model: "{{spec_model}}"
        barcode: "{{barcode}}"
        parent_number: "{{category_id|mapped('category')}}"
    crontab: "7-59/10 7-21 * * *"
    depends_on: [materials]
  contract_save:
    reconciliation: order
    connection: zhibang
    preset: contract
    request:
      json:
        datas:                      # add the codes that your site requires
          htid: "{{order_no}}"
          title: "销售合同 {{order_no}}"
          company: "{{company_id|mapped('customer')}}"
          date3: "{{account_date|date}}"
          premoney: "{{amount}}"
    crontab: "5-59/15 7-22 * * *"
    depends_on: [sales_orders]

alerts:
  duplicate_rate: 1%
  http_errors: 20%
  # notify: ["dingtalk://${DINGTALK_TOKEN}"]  # a chat robot, or any Apprise address

# metrics_file: /var/lib/node_exporter/textfile/qsync.prom
retention: 90d
