"""What the kinds do with a flow that holds data: shorten a failing walk, race its steps, and kill the target in one."""
