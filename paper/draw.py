"""Redraw every table and figure from the stored rows. Nothing is fitted."""

from paper import lore, quaternion
from qoe_cli.report.figures import style

if __name__ == "__main__":
    with style():
        quaternion.draw()
        lore.draw()
