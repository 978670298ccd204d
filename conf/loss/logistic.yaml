name: logistic
_target_: qoe_cli.losses.logistic.Logistic
margin: 1.0
