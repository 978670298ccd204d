# @package _global_
# The paper's five losses, and the one whose scale is tuned.
repeats: 5
sweep:
  losses: ["loss=gnmds1,gnmds2,ckl,ste,tste,choice"]
