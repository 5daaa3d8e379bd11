"""A bundle and a target in; verdicts out.

The runtime never reads source, and it alone decides what passed. A target's process imports this package, so this
module imports nothing.
"""
