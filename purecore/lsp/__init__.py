"""The language server: an editor's buffers and requests in; diagnostics and answers out.

It goes through the same workspace as `purecore check`, and holds no rule of the language. Offsets count code points
everywhere but in `places`, which converts them at the edge.
"""
