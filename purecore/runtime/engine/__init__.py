"""Runs the steps of tests on a target, and records what happened."""
