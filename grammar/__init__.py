"""Text to syntax tree, and back.

Input: a `Source`. Output: a `Document`, which holds the tree, the comments and the syntax diagnostics.
Invariant: no text makes the parser raise, and nothing here knows what a name means. Only this package imports Lark.
"""
