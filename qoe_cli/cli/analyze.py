"""From choices, ratings, sortings or a matrix to a report: check them, find the geometry, fit, resample and store.

  qoe analyze answers.csv --to report.html
  qoe analyze answers.csv dataset.item_file=items.csv dim=2

It takes the keys of qoe run, and uses experiment=study, or experiment=mlds for a difference-scaling design.
The map is fitted on all the trials. The error is that of the same analysis on trials that were held out from it.
The map is stored before the resampling starts, so an interruption from then on loses only the intervals.
"""

import argparse
from pathlib import Path

from qoe_cli.cli.arguments import add_config_dir, add_file, add_level, typed_keys
from qoe_cli.cli.progress import Progress
from qoe_cli.results.writing import ending, require_targets, write
from qoe_cli.support.paths import user_path

FOR_THE_REPORT = ("matplotlib.figure", "matplotlib.backends.backend_svg", "jinja2")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--to", type=user_path, default=Path("report.html"), metavar="FILE", help="default: report.html"
    )
    add_level(parser)
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> int:
    from qoe_cli.config.compose import of_file
    from qoe_cli.fitting.runtime.devices import share_the_machine
    from qoe_cli.fitting.runtime.programs import import_while_compiling
    from qoe_cli.workflow.analyze import analyze, prepare

    ending(arguments.to, ["html", "htm"])
    share_the_machine()
    settings, read = prepare(typed_keys(arguments) | of_file(arguments.file), arguments.config_dir)
    require_targets([arguments.to], user_path(settings.plan.out), also_read=[user_path(arguments.file)])
    progress = Progress(1)
    for warning in read.warnings:
        progress.warn(warning)
    print(f"Read {Path(arguments.file).name}: {read.description[0]}\n{read.description[1]}", flush=True)
    import_while_compiling(*FOR_THE_REPORT)
    with progress.shown():
        run = analyze(settings, read)
        progress.done(run.row)
    if run.row["status"] != "ok":
        return 1
    from qoe_cli.report import glance, page

    run = run.at_level(arguments.level or run.level)
    print(*run.row["notices"], "", glance.glance(run), "", sep="\n")
    print(f"Run {run.id} is stored in {settings.plan.out}. The report is:")
    write({arguments.to: page.render(run).encode()}, user_path(settings.plan.out))
    return 0
