"""Arguments in; results on standard output, everything else on standard error, and an exit status.

It is a thin shell over the workspace and holds no language logic.
"""
