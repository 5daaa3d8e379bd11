"""The pages, rendered on the server. Every change is a plain form, so they work without their one small script."""
