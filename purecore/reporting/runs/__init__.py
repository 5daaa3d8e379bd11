"""A run's results in, as they come; text, JSON or JUnit XML out. Secrets are masked before they arrive here."""
