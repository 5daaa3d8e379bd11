"""Expressions, blocks and flows, and what they mean."""
