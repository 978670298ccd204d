name: eggs
_target_: qoe_cli.data.sets.eggs.Eggs
sample: null
exclude: null
people_file: null
reference: null
features: null
