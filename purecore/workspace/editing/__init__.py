"""Changes to a source that leave the rest of it byte for byte."""
