"""What surrounds the panels: the tabs, the status line, the palette and the help."""
