name: kinship
_target_: qoe_cli.data.sets.kinship.Kinship
sample: null
exclude: null
people_file: null
reference: null
features: null
