"""The names in scope, and what each check read, so that an edit repeats only the checks that it touches."""
