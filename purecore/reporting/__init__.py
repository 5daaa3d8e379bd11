"""Diagnostics in; text out, for a terminal, a script, GitHub or a SARIF viewer.

Nothing here prints or decides what is wrong, and a user's text never comes out as a command or a control sequence.
"""
