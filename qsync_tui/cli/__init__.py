"""The commands. They call the engine's client and print."""
