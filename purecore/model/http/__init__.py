"""How inputs travel in an HTTP request."""
