"""A Python module in; an action for each of its functions out, with the types that its signature declares."""
