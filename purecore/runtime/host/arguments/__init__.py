"""A case's values in; the arguments of a Python function out, in the types that it declares, with nothing mended."""
