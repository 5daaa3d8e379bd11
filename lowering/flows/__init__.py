"""A flow in; its walks as cases out, with the reason for each transition that none of them takes.

`planner` chooses the walks. The interpreter runs each one, and alone gives its steps and its expectation.
"""
