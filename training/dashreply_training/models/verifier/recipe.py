"""The settings of a training run. It imports no PyTorch, so the command can build one without it."""

from pathlib import Path
from typing import NamedTuple


class Recipe(NamedTuple):
    pair_count: int  # drawn from the clusters, and again by edits
    epochs: int
    from_scratch: bool = False
    data: Path | None = None  # the public data; it also brings in WordNet
    teacher_name: str | None = None
