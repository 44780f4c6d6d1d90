"""Every sentence shown to a person, in English and Chinese, by subject.

A sentence's code is its class and name. Gaps, findings, alerts and the journal store codes, so a released one keeps its
name and the order of its values.
"""
