"""One module per vendor. Each names its `Vendor` subclass `VENDOR`."""
