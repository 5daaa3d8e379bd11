"""What templates take from the model's notation."""

from purecore.model.notation import Misread

__all__ = ["Misread"]
