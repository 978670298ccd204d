name: probit
_target_: qoe_cli.losses.probit.Probit
