"""How rows get in and out. `source.py` is what a pull needs of each kind."""
