"""Searches a flow by running it on real values. That is far quicker than solving, and works for any data.

`scout` goes through the reachable states once, and every goal is looked for among them first. Only `counters` proves
anything; for the rest, not finding a walk says nothing.
"""
