"""Turns a speech recogniser's noisy guesses into a few distinct, right text replies."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it once, when it is first imported
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy starts a thread for each core

from dashreply.engine import Engine
from dashreply.errors import BundleError, DashreplyError, InputError
from dashreply.results import Comparison, Pick, Result, Suggestion, Turn

__all__ = [
    "BundleError",
    "Comparison",
    "DashreplyError",
    "Engine",
    "InputError",
    "Pick",
    "Result",
    "Suggestion",
    "Turn",
]
