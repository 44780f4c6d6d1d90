"""Panel 2: the findings, their filter, and the detail of the selected one."""
