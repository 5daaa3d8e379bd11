"""A template test and a target in; renderings, and a verdict for each, out.

A template runs in a sandbox, and neither it nor its page loads anything from the network or from outside the suite's
folder. What is stored or shown has its secrets masked.
"""

from purecore.runtime.templates.folders import Unrenderable
from purecore.runtime.templates.previews import preview_template
from purecore.runtime.templates.renderings import Rendering as Preview
from purecore.runtime.templates.running import run_template_test

__all__ = ["Preview", "Unrenderable", "preview_template", "run_template_test"]
