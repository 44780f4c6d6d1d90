"""What several regions of the screen are made of."""
