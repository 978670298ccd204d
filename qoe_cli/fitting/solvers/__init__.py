"""Solvers: ways to lower an objective, one step at a time. Each mirrors a file of conf/optimizer."""
