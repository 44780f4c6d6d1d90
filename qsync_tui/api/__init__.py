"""What the engine can be asked, and what it answers. Declared once, for the engine and its clients."""
