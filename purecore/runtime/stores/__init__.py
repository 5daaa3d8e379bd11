"""`store` lines and the environment in; what each call wrote to a SQL table or an OData entity set out.

Nothing here writes to a store. What cannot be read, or cannot be told from another writer's work, is `unchecked`.
"""
