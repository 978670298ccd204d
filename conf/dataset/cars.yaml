name: cars
_target_: qoe_cli.data.sets.cars.Cars
sample: null
exclude: null
people_file: null
reference: null
features: null
