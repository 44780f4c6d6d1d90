"""The live panels. They call the engine's client and draw."""
