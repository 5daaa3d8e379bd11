"""What the built-in functions mean, by the sort of value that they work on. `functions.py` lists them."""
