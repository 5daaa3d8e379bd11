"""What templates take from the model's reader of cells."""

from purecore.model.cells import as_it_is

__all__ = ["as_it_is"]
