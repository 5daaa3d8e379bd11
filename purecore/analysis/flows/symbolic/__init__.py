"""A flow run on unknown inputs: its transitions as conditions, and the graph of the states that it reaches."""
