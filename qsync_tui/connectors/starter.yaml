# Next: `qsync check --probe`, then `qsync pull`, then `qsync reconcile main`, or just `qsync`.
# A secret is written as a variable. Export it, or put NAME=value in a file called .env beside this one.

timezone: Asia/Shanghai

connections:
<% if vendor %>
  source:                             # << vendor.title >>
    vendor: << vendor.name >>
<% if 'url' not in vendor.defaults %>
    url: https://erp.example.com<< '/k3cloud' if vendor.name == 'kingdee_galaxy' else '' >>      # your own host
<% endif %>
    auth:
<% for name in vendor.credentials %>
      << name >>: "${<< vendor.name | upper >>_<< name | upper >>}"
<% endfor %>
<% else %>
  source:
    url: https://api.example.com
    # auth: {type: bearer, token: "${SOURCE_TOKEN}"}     # or basic, header, query, oauth2
    # errors: {code: code, message: msg, ok: [0]}        # if it reports errors inside HTTP 200
<% endif %>

strategies:
<% set name = preset or 'records' %>
  << name >>:
    connection: source
<% if preset %>
    preset: << preset >>
<% else %>
    request:                          # as the API's manual shows it
      method: GET
      path: /records
      query:                          # or json, or form
        from: "{{LAST_SYNC_TIME|datetime}}"     # or ms, seconds, date, iso
        to: "{{CURRENT_TIME|datetime}}"
        page: "{{PAGE}}"              # or {{OFFSET}}
        size: "{{PAGE_SIZE}}"
    # `qsync check --probe` suggests the next four.
    response: {rows: data.list, total: data.total}
    key: id                           # the row's identity
    time: updated_at                  # the field that the times above filter on
<% endif %>
<% if reads_all %>
    window: {initial: full}           # all of its history
<% else %>
    window: {start: << start >>}       # where history begins
<% endif %>
    # crontab: "*/10 * * * *"         # for `qsync serve`

  # The target: an export as here (CSV, Excel, Parquet, JSON Lines), or a second strategy like the first.
  # target:
  #   file: target.xlsx
  #   key: document_no                # optional: its own id, which tells duplicates apart
  #   time: date                      # optional: needed for ranges, and for totals by day

# reconciliations:
#   main:
#     source: {strategy: << name >>, key: << key >>}
#     target: {strategy: target, key: reference}      # the target's field that holds the source's key
#     compare:
#       - {source: amount, target: amount, as: decimal}
