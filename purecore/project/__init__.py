"""A path in; the project that it belongs to out, with what that says of each suite. None of the project's code runs."""

from purecore.project.files import Entry, Project, Projects
from purecore.project.keys import BadProject

__all__ = ["BadProject", "Entry", "Project", "Projects"]
