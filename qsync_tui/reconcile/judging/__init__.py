"""What is wrong with each group of rows, and why."""
