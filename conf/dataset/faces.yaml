name: faces
_target_: qoe_cli.data.sets.faces.Faces
sample: null
exclude: null
people_file: null
reference: null
min_catch: null
features: null
