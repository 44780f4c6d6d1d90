"""From two sides to findings, a bridge and a verdict. `pipeline.py` is the one judge, for files and for the store."""
