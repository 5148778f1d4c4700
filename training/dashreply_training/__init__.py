"""The workstation side that holds the corpus, and fits, mines and evaluates."""

import dashreply  # noqa: F401  # switches onnxruntime's telemetry off before anything here can import it
