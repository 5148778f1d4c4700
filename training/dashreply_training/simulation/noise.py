"""Synthetic cabin noise: tyre rumble, wind and an engine's hum."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len

from dashreply_training.simulation.audio import SAMPLE_RATE, Samples

# Recognisers estimate the noise floor from the interval before the speech.
PADDING_SAMPLES = SAMPLE_RATE // 5
PEAK_AMPLITUDE = 0.7
# Amplitude is proportional to frequency ** -slope: 0.5 is pink noise. A lower slope masks more speech.
SLOPE_RANGE = (0.35, 0.7)


def add_road_noise(speech: Samples, snr_db: float, rng: np.random.Generator) -> Samples:
    """Pad `speech` at both ends, and mix it with random cabin noise at a signal-to-noise ratio of `snr_db`."""
    # Unpronounceable text has no samples; the output is then only noise.
    speech_rms = _compute_rms(speech) if speech.any() else 1.0
    padded = np.pad(speech, PADDING_SAMPLES)
    noise = _generate_road_noise(len(padded), rng) + rng.uniform(0.1, 0.4) * _generate_engine_noise(len(padded), rng)
    mixed = padded + noise / _compute_rms(noise) * speech_rms * 10 ** (-snr_db / 20)
    return np.asarray(mixed * PEAK_AMPLITUDE / np.abs(mixed).max(), dtype=np.float32)


def _generate_road_noise(sample_count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return unit-RMS noise that is flat below a corner frequency. The roll-off is steep for tyres, low for wind."""
    fft_size = next_fast_len(sample_count, real=True)
    corner_frequency, slope = rng.uniform(80, 200), rng.uniform(*SLOPE_RANGE)
    gain = np.maximum(np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE), corner_frequency) ** -slope
    noise: NDArray[np.float64] = np.fft.irfft(np.fft.rfft(rng.standard_normal(fft_size)) * gain, fft_size)[
        :sample_count
    ]
    return noise / _compute_rms(noise)


def _generate_engine_noise(sample_count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return the first four harmonics of a four-cylinder engine at 1,500 to 3,600 rpm."""
    harmonics = np.arange(1, 5)[:, None]
    phase = 2 * np.pi * rng.uniform(50, 120) * np.arange(sample_count) / SAMPLE_RATE
    return np.asarray((np.sin(harmonics * phase) / harmonics).sum(axis=0), dtype=np.float64)


def _compute_rms(signal: NDArray[np.floating]) -> float:
    return float(np.sqrt(np.mean(np.square(signal))))
