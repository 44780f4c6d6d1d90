"""The screen: a Textual app that calls the engine's client and draws. `app.py` is the place to start reading."""
