"""A plan in; its load and stress tests over HTTP out, as plain data for a script that runs without PureCore.

The data says what the runtime would send. A check that a script cannot make is never dropped in silence: it is listed
among the caveats.
"""

from purecore.lowering.export.tests import Unexportable, exported_tests

__all__ = ["Unexportable", "exported_tests"]
