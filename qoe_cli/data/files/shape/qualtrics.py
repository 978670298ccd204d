"""What a Qualtrics export has besides its responses: two more rows of headings, previews and spam."""

import re
from dataclasses import replace

import numpy as np

from qoe_cli.data.files.formats.grid import Grid
from qoe_cli.data.files.names.spelling import plain_name
from qoe_cli.data.files.roles.layouts import usual_names
from qoe_cli.data.files.shape.header import positions_of, with_header
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import counted

OWN_HEADINGS = {"startdate", "enddate", "finished", "recordeddate", "responseid", "distributionchannel"}
THIRD_ROW = '{"ImportId"'
# As words, or as the codes of an export with numeric values.
NOT_A_RESPONSE = {
    "Status": re.compile(r".*(preview|survey test|spam).*|1|2|8|9|12|17", re.I),
    "DistributionChannel": re.compile(r"preview|test", re.I),
}


def only_responses(grid: Grid) -> Grid:
    """Any other file is returned as it is."""
    header, *below = grid.head[:3]
    own = [place for place, title in enumerate(header) if plain_name(title) in OWN_HEADINGS]
    n_headers = max(
        (
            row + 1
            for row, cells in enumerate(below, 1)
            if any(cell.startswith(THIRD_ROW) for cell in cells)
            or any(plain_name(cells[place]) == plain_name(header[place]) for place in own if place < len(cells))
        ),
        default=1,
    )
    if n_headers == 1 and len(own) < 3:
        return grid
    is_response, is_dropped = np.arange(len(grid.cells)) >= n_headers, np.zeros(len(grid.cells), bool)
    for title, marks in NOT_A_RESPONSE.items():
        for place in positions_of(title, header):
            is_dropped |= is_response & np.array([bool(marks.fullmatch(cell)) for cell in grid.cells[place]])
    if is_dropped.any():
        note = f"Set aside {counted(is_dropped.sum(), 'row')} that Qualtrics marks as a preview, a test or spam."
        grid = replace(grid, notes=[*grid.notes, Notice(note)])
    body, ids = grid.cells[is_response & ~is_dropped].iloc[:, : len(header)], positions_of("ResponseId", header)
    if ids and not any(plain_name(title) in usual_names("subject") for title in header):
        return with_header(grid, [*header, "participant"], body.assign(participant=body[ids[0]]))
    return with_header(grid, header, body)
