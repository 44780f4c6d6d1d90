"""Systems that only the tests simulate, as their manuals describe them. Each checks signatures with its own code."""
