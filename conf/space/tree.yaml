name: tree
_target_: qoe_cli.spaces.tree.Tree
