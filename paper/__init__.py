"""Both papers again: refit.py makes the rows under results/paper, and draw.py the tables and figures."""
