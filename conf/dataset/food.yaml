name: food
_target_: qoe_cli.data.sets.food.Food
sample: null
exclude: null
people_file: null
reference: null
features: null
