"""Which rows belong together: by hand, exact keys, listed keys, altered keys, then each rule."""
