name: helm
_target_: qoe_cli.data.sets.helm.Helm
sample: null
exclude: null
people_file: null
reference: null
features: null
