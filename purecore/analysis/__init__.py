"""Types and conditions in; values out, or the reason why there are none.

It imports only the model. Its answers depend on its arguments alone: never on the clock, the hash seed or the
version of a library.
"""
