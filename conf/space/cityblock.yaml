name: cityblock
_target_: qoe_cli.spaces.cityblock.CityBlock
