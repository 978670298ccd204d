name: clusters
_target_: qoe_cli.spaces.tree.Clusters
