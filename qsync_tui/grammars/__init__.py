"""One grammar for each kind of value: numbers, dates, times, keys and paths. Every other part reads by these."""
