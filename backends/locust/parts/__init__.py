"""The code of an exported locustfile. It may import Locust and the standard library, and nothing else of PureCore."""
