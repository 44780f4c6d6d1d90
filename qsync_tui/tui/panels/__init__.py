"""One module for each numbered panel."""
