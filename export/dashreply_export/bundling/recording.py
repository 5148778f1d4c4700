"""Records the workstation's answers in the bundle, for `dashreply verify` to replay on the target."""

from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.reader import Bundle, Sections
from dashreply.bundle.tables import Array, pack_tables
from dashreply.diagnostics.replay import SECTION, TOLERANCE, compute_answer, iter_differences
from dashreply.diagnostics.samples import NAMES, Params, Sampler
from dashreply.engine import Engine

RECORDING_SECTION = f"{SECTION}.msgpack"
_CALL_COUNTS = {"suggest": 40, "rerank": 6, "collapse": 4, "compare": 12, "complete": 6, "pick": 12, "refine": 12}
_NOISE_SCALE, _TRIAL_COUNT = 1e-4, 3  # far above the difference between two processors


class _NoisyModel(OnnxModel):
    def __init__(self, graph: bytes) -> None:
        super().__init__(graph)
        self._random = np.random.default_rng(0)

    def run(self, **inputs: Array) -> list[Any]:
        return [self._add_noise(output) if output.dtype.kind == "f" else output for output in super().run(**inputs)]

    def _add_noise(self, output: Array) -> Array:
        noisy: Array = output * self._random.normal(1, _NOISE_SCALE, output.shape).astype(output.dtype)
        return noisy


class _NoisySections(Sections):
    """Simulates the rounding differences of another processor."""

    def model(self, name: str) -> OnnxModel:
        return _NoisyModel(bytes(self[f"{name}.onnx"]))


def add_recorded_calls(sections: Sections) -> Sections:
    """Return `sections` with recorded calls, except those whose response changes under a little numerical noise."""
    sampler, engine, noisy = Sampler(sections), _create_engine(sections), _create_engine(_NoisySections(sections))
    with threadpool_limits(1):
        candidates = [
            (method, params, compute_answer(engine, method, params))
            for method, count in _CALL_COUNTS.items()
            for params in sampler.generate_calls(method, count)
        ]
        calls = [call for call in candidates if all(_matches_response(noisy, *call) for _ in range(_TRIAL_COUNT))]
    return sections.with_sections({RECORDING_SECTION: pack_tables({"names": NAMES, "calls": calls})})


def _create_engine(sections: Sections) -> Engine:
    return Engine(Bundle(Path(), {}, sections, sha256="", size=0)).with_names(**NAMES)


def _matches_response(engine: Engine, method: str, params: Params, expected: Any) -> bool:
    return all(
        difference <= TOLERANCE / 2
        for _, difference in iter_differences(expected, compute_answer(engine, method, params))
    )
