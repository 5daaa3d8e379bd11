"""The vocabulary that every stage shares: spans, diagnostics, types, expressions, logic and the plan.

It imports no other stage and does no I/O. Import from its modules, so that a command loads only what it uses.
"""
