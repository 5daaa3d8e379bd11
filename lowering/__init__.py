"""The checked model in; the plan out. It decides which tests and cases exist, and does no I/O."""
