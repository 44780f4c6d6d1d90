"""The example's vendors, simulated as their manuals describe them, one in each module.

Each checks signatures with its own code, never the connector's. Where no source gives an error's code, it is made up.
"""

import hashlib

CREDENTIALS = {
    name: f"demo-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    for name in (
        *("HUPUN_KEY", "HUPUN_SECRET", "JUSHUITAN_KEY", "JUSHUITAN_SECRET", "OKKI_CLIENT_ID", "OKKI_CLIENT_SECRET"),
        *("KINGDEE_CLIENT_ID", "KINGDEE_CLIENT_SECRET", "KINGDEE_INSTANCE", "ZHIBANG_USER", "ZHIBANG_PASSWORD"),
        *("FINANCE_TOKEN", "WORKFLOW_KEY", "SETTLEMENT_TOKEN"),
    )
}
