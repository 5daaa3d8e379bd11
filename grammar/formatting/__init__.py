"""A syntax tree or text in; formatted source out."""
