"""The checks of each sort of declaration."""
