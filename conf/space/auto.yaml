name: auto
_target_: qoe_cli.spaces.auto.BestOf
among: [cityblock, sphere, hyperbolic, tree, clusters]  # each is set against the best Euclidean map
