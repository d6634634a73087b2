"""A table's rows as the lines of a CSV file. `spaced` puts a space after commas, like OpenFace."""

from collections.abc import Sequence

import numpy as np

from tracker.results.table import Table
from tracker.sessions.drafts import as_text_cell


def heading(table: Table, names_files: bool = False, *, spaced: bool = False) -> bytes:
    return (", " if spaced else ",").join(table.names + ["file"] * names_files).encode() + b"\n"


def lines(
    table: Table,
    rows: np.ndarray,
    files: Sequence[str | None] | None = None,
    *,
    spaced: bool = False,
) -> bytes:
    """`files` has each row's image, for the only column of text.

    No space comes before that or before `nan`, as pandas would keep the quotes, and read text.
    """
    from tracker.sessions.row_text import row_text  # The window opens before numba has loaded.

    text = row_text(rows, table.decimals, table.session_decimals)
    if spaced:
        text = text.replace(b",", b", ").replace(b" nan", b"nan")
    if files is None:
        return text
    cells = (as_text_cell(file or "").replace('"', '""').encode(errors="replace") for file in files)
    return b"".join(b'%s,"%s"\n' % pair for pair in zip(text.splitlines(), cells, strict=True))
