"""Exported files, read as people save them. Every cell is text. Start at `table.open_table`."""
