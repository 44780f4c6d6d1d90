"""What two sets of rows say of each other: the key, the amount, and the columns that correspond.

`outline.py` is the way in, for `qsync diff` and `qsync suggest` alike. It works on a sample, and only proposes: the
judge then reads every row.
"""
