"""`qsync suggest`: a reconciliation's settings, found in its staged rows and tried on the judge.

`proposal.py` is the way in. `basics.py` finds what a reconciliation can't do without, and `habits.py` and
`match_rules.py` the settings for right bookings in another shape.
"""
