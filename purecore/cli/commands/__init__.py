"""One module per command, each exposing `command`. A module is imported only when its command is wanted.

A final underscore is dropped from the name, so `import_.py` is `purecore import`.
"""
