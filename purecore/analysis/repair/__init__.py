"""An artifact and a payload in; the nearest valid payload out, with the chain of changes that leads to it.

The same payload always gets the same repair. What is valid stays exactly as it was given, and so does
what cannot be read.
"""

from purecore.analysis.domains.base import Remedy
from purecore.analysis.repair.changes import Change, applied
from purecore.analysis.repair.inputs import changes_for, obstacle_in, repairs_for
from purecore.analysis.repair.steering import Refusal, Steering

__all__ = ["Change", "Refusal", "Remedy", "Steering", "applied", "changes_for", "obstacle_in", "repairs_for"]
