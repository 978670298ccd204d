# @package _global_
repeats: 5
sweep:
  losses: ["loss=gnmds1,gnmds2,ckl,ste,tste"]
