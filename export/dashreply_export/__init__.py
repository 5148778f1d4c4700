"""The workstation side that turns a catalogue and models into a bundle."""

import dashreply  # noqa: F401  # switches onnxruntime's telemetry off before anything here can import it
