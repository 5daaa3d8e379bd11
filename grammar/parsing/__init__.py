"""Text in; a syntax tree and diagnostics out. A mistake spoils only its own statement or declaration."""
