"""`qsync suggest`: a reconciliation's settings, found in its staged rows and tried on the judge.

`proposal.py` is the way in. `core_settings.py` finds what a reconciliation can't do without, and `habits.py`,
`match_rules.py`, `sum_rules.py` and `reversal_rule.py` the settings for right bookings in another shape.
"""
