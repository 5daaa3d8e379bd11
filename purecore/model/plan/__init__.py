"""Suites, tests and cases: what is checked, what is lowered from it, and how a bundle spells it."""
