"""The syntax tree. Nodes are named tuples, which are cheap to define and to build. Tell them apart by class."""
