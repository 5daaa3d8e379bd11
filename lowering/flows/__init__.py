"""A flow in; its walks as cases out, with the reason for each transition that none of them takes.

`planner` chooses the walks, and `accounts` joins them with the test's other cases. Each case has been run by the
interpreter, which alone gives its steps and its expectation.
"""
