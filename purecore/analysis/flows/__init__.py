"""A flow in; walks that do what is asked for out, or the reason why there are none.

`machine` runs the flow on terms, `state_graph` merges its equal configurations into a graph, `sieve` and `routes`
find paths in that graph, and `explorer` puts them together. `infeasible` is said only when it holds for walks of any
length. Every budget is a count, so the answers are the same on any machine.
"""
