"""The plan in; bytes out. A back end never decides which cases exist."""
