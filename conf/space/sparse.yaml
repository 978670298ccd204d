name: sparse
_target_: qoe_cli.spaces.sparse.Sparse
