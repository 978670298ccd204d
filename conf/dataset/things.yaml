name: things
_target_: qoe_cli.data.sets.things.Things
sample: null
exclude: null
people_file: null
reference: null
features: null
