"""Text in; tokens, keywords and the values of literals out."""
