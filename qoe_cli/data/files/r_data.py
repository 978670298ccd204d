"""R's .rda, .RData and .rds files. They are parsed, and nothing in them is run."""

import bz2
import gzip
import io
import lzma
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli import limits
from qoe_cli.data.files.grid import Grid, from_array, from_frame
from qoe_cli.data.files.options import Reading
from qoe_cli.errors import InputError, listing

# R compresses in one of three ways. rdata would unpack without a limit.
COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}


def read_r(raw: bytes, reading: Reading) -> Grid:
    import rdata

    for mark, compression in COMPRESSIONS.items():
        if raw.startswith(mark):
            raw = compression.open(io.BytesIO(raw)).read(limits.UNZIPPED_BYTES + 1)
            limits.enforce(len(raw), limits.UNZIPPED_BYTES, "bytes unzipped")
    is_workspace = raw.startswith(b"RD")
    # It warns of each class that it has no converter for, such as mlds.df, and then reads the plain data frame.
    with warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(raw, extension=".rda" if is_workspace else ".rds")
        content = rdata.conversion.convert(parsed, default_encoding=reading.encoding or "utf-8")
    objects = content if isinstance(content, dict) else {"data": content}
    tables = {str(name): each for name, each in objects.items() if getattr(each, "ndim", 0) == 2}
    variable = reading.variable
    if not tables:
        raise InputError("it holds no data frame or matrix.")
    if variable not in tables and (variable or len(tables) > 1):
        raise InputError(f"it has the tables {listing(tables)}. Name one: dataset.variable={min(tables)}")
    table = tables[variable or min(tables)]
    if hasattr(table, "coords") and table.dims[1] in table.coords:
        table = table.to_pandas()  # A matrix with column names.
    grid = from_frame(table) if isinstance(table, pd.DataFrame) else from_array(np.asarray(table))
    return replace(grid, first_id=1)
