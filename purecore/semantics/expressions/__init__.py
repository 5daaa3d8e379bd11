"""Written expressions in; checked ones out, each with its type."""
