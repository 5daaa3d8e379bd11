"""What `bench_mutation` is made of: subjects, their mutants, the peers' examples and the one oracle."""
