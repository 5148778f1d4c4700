"""The state that the benchmark's parts share: the data, the sizes, and the cache of exported bundles."""

import hashlib
import json
import os
import platform
import resource
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from dashreply import Engine
from dashreply.bundle.reader import read_bundle
from dashreply.errors import DashreplyError
from dashreply_export.catalogue.slot_lists import get_companion_path
from dashreply_export.formats.table_file import write_table
from dashreply_export.formats.writing import write_atomically
from dashreply_training.benchmark.data import BenchmarkData
from dashreply_training.evaluation.metrics import Row

SINGLE_THREAD_ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_EXPORT_SCRIPT = "import sys; from dashreply_export.cli import main; sys.exit(main())"


class ExportedBundle(NamedTuple):
    path: Path
    cpu_seconds: float  # of the export that created it


@dataclass
class Context:
    data: BenchmarkData
    large_catalogue_size: int
    max_calls: int
    cache_directory: Path

    @cached_property
    def large_catalogue(self) -> list[Row]:
        return self.data.build_large_catalogue(self.large_catalogue_size)

    @cached_property
    def _built_in_checksum(self) -> str:
        return read_bundle().sha256

    def format_heading(self) -> str:
        libraries = ", ".join(f"{name} {version(name)}" for name in ("dashreply", "numpy", "onnxruntime"))
        return (
            f"# Benchmark\n\nBuilt-in bundle {self._built_in_checksum[:12]}, on {self.data.description}."
            f" CPU time on one thread; {platform.system()} {platform.machine()},"
            f" Python {platform.python_version()}, {libraries}."
        )

    def export_bundle(
        self, templates: list[Row], grouped: bool = False, slot_values: Sequence[Row] = ()
    ) -> ExportedBundle:
        """Run `dashreply-export` on `templates`, unless the cache has a bundle of the same rows and models."""
        columns = ["text", "group"] if grouped else ["text"]
        rows = [[template[column] for column in columns] for template in templates]
        cache_key = hashlib.sha256(json.dumps([self._built_in_checksum, rows, *slot_values]).encode()).hexdigest()[:16]
        catalogue_path, bundle_path, timing_path = (
            self.cache_directory / f"{cache_key}.{suffix}" for suffix in ("tsv", "bundle", "seconds")
        )
        if not (bundle_path.exists() and timing_path.exists()):
            write_table(catalogue_path, columns, rows)
            if slot_values:
                write_table(
                    get_companion_path(catalogue_path), [*slot_values[0]], ([*row.values()] for row in slot_values)
                )
            command = [sys.executable, "-c", _EXPORT_SCRIPT, f"--templates={catalogue_path}", f"--out={bundle_path}"]
            start_seconds = _get_children_cpu_seconds()
            if exit_status := subprocess.run(
                command, stdout=subprocess.DEVNULL, env=SINGLE_THREAD_ENVIRONMENT
            ).returncode:
                raise DashreplyError(f"{catalogue_path}: dashreply-export failed with exit status {exit_status}")
            write_atomically(timing_path, f"{_get_children_cpu_seconds() - start_seconds:.2f}".encode())
        return ExportedBundle(bundle_path, float(timing_path.read_bytes()))

    def load_engine(self, templates: list[Row], grouped: bool = False) -> Engine:
        return Engine.load(self.export_bundle(templates, grouped).path)


def _get_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
