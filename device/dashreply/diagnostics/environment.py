"""Identifies the software and the processor that a report was produced on."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

_LIBRARIES = ("msgpack", "numpy", "onnxruntime", "webencodings")


def describe_environment() -> dict[str, Any]:
    libraries = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    return {"release": version("dashreply"), "processor": _describe_processor(), "libraries": libraries}


def _describe_processor() -> str:
    """Return the architecture and the model. An ARM kernel gives implementer and part codes in place of a name."""
    cpuinfo = Path("/proc/cpuinfo")
    rows = (line.partition(":") for line in (cpuinfo.read_text("utf-8") if cpuinfo.exists() else "").splitlines())
    fields = {key.strip(): value.strip() for key, _, value in rows}
    codes = ", ".join(f"{key} {fields[key]}" for key in ("CPU implementer", "CPU part") if key in fields)
    return f"{platform.machine()} {fields.get('model name', codes)}".strip()
