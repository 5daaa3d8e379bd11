"""A transcript in; passed, failed or unchecked out, with the evidence."""
