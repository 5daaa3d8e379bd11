"""HTTP requests in; the workbench's pages and its JSON API out.

It holds no language logic and no copy of a case: the sources are the only truth, and it reads and edits them through
the workspace. No request names a target, and no name in a request is ever opened as a path.
"""
