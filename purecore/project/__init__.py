"""A path in; the project that it belongs to out, with what that says of each suite. None of the project's code runs."""
