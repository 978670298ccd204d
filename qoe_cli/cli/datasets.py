"""List the built-in data sets, with their sizes and credits. Files are fetched on first use."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.catalog.registry import choices, component
    from qoe_cli.support.paths import data_folder

    for name in choices("dataset"):
        dataset = component("dataset", name)
        print(f"{name:<10} {dataset.availability():<15} {dataset.size}\n{'':<26} {dataset.credit}")
    print(f"\nData folder (QOE_DATA): {data_folder()}")
