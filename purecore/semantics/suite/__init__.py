"""The passes over headers, test lines, scenarios and the config."""
