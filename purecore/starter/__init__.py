"""The suite and the target that `purecore init` writes."""
