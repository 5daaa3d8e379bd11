"""Written types in; checked types out, and how they relate."""
