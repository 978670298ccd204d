"""The engine: objective, solvers and searches. Nothing here is given test data."""
