"""Generates real recogniser output from text: speech synthesis, cabin noise, then PocketSphinx or Whisper."""

import os

# Piper imports onnxruntime, which sends telemetry unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from dashreply_training.simulation.run import simulate_recognition

__all__ = ["simulate_recognition"]
