"""The process in which a Python target runs: requests in, replies out, in the protocol that `exec` targets speak.

It imports little, since a chaos test starts it many times.
"""
