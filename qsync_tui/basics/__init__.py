"""What every part needs and none owns: the clock, errors, secrets, limits, and safe text in files and terminals."""
