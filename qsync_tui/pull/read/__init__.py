"""Reading a window until it is proven complete, or shown not to be."""
