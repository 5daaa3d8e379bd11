"""Two versions of a program in; how they differ in meaning out, with inputs that show it."""
