"""Writes plots atomically and reproducibly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from dashreply_export.formats.writing import replace_atomically


@contextmanager
def open_figure(path: Path, size_inches: tuple[float, float]) -> Iterator[Figure]:
    """Yield a figure, then save it as PNG or SVG by the suffix of `path`. Labels are not parsed as mathematics."""
    with matplotlib.rc_context({"svg.hashsalt": "dashreply", "text.parse_math": False}):
        figure = Figure(figsize=size_inches, layout="constrained")
        yield figure
        with replace_atomically(path) as temporary_path:
            figure.savefig(temporary_path, format=path.suffix[1:].lower(), dpi=110, metadata={"Date": None})
