"""An artifact and a payload in; the nearest valid payload out, with the chain of changes that leads to it.

The same payload always gets the same repair. What is valid stays exactly as it was given, and so does
what cannot be read.
"""

from purecore.analysis.repairs.changes import Change, Remedy, applied
from purecore.analysis.repairs.inputs import changes_for, obstacle_in, repairs_for
from purecore.analysis.repairs.scalars import clamped
from purecore.analysis.repairs.steering import Refusal, Steering

__all__ = ["Change", "Refusal", "Remedy", "Steering", "applied", "changes_for", "clamped", "obstacle_in", "repairs_for"]
