"""Mono audio in the recognisers' input format: 16 kHz floats between -1 and 1."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

SAMPLE_RATE = 16_000

Samples = NDArray[np.float32]


def resample_audio(samples: Samples, sample_rate: int) -> Samples:
    """Convert `samples` from `sample_rate` Hz to SAMPLE_RATE."""
    return np.asarray(resample_poly(samples, SAMPLE_RATE, sample_rate), dtype=np.float32)
