"""Losses: a rising transform of one squared distance, then a function of the near and the far one."""
