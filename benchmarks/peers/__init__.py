"""The same work done with other tools. These run in an environment of their own."""
