"""PureCore: a compiler and runtime for a test language."""

__version__ = "0.1.0"
