"""FEEL text in; a term in the language out, with the conditions under which it is null."""
