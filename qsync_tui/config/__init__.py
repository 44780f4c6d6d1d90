"""YAML to typed settings, with errors that name the file and line."""
