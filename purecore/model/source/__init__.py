"""Source text, places in it, diagnostics, and how names are compared and suggested."""
