"""Translating Qeasy (轻易云) metadata. Known patterns are rewritten, the rest is listed, and nothing is evaluated."""
