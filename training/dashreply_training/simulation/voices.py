"""Synthetic speakers: a few Piper voices, each at many pitches and speaking rates."""

import json
import re
from pathlib import Path

import numpy as np
import onnxruntime

from dashreply_training.datasets.hub import download_file
from dashreply_training.simulation.audio import Samples, resample_audio

# Sampling probabilities. The British voice is rare: it takes seven times the CPU time of the others, and
# PocketSphinx misrecognises most of its words.
VOICE_WEIGHTS = {"en_US-ljspeech-medium": 0.46, "en_US-john-medium": 0.5, "en_GB-cori-high": 0.04}
DURATION_RANGE = (0.85, 1.15)
PITCH_RANGE = (0.92, 1.08)


class Voice:
    """One Piper voice, downloaded on first use and run on one thread."""

    def __init__(self, name: str) -> None:
        # Imported lazily, so that the recognisers work on recordings without Piper.
        from piper import PiperConfig, PiperVoice

        locale, speaker, quality = name.split("-")
        path = f"{locale[:2]}/{locale}/{speaker}/{quality}/{name}.onnx"
        model_path, config_path = (download_file("rhasspy/piper-voices", file) for file in (path, f"{path}.json"))
        # PiperVoice.load would use every core.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._piper = PiperVoice(
            session=onnxruntime.InferenceSession(model_path, options, providers=["CPUExecutionProvider"]),
            config=PiperConfig.from_dict(json.loads(Path(config_path).read_text(encoding="utf-8"))),
        )

    def synthesise_text(self, text: str, rng: np.random.Generator) -> Samples:
        """Synthesise `text` at a pitch and a speaking rate sampled from `rng`."""
        from piper import SynthesisConfig

        # In "seven a m", Piper would pronounce the letter as the article.
        text = re.sub(r"\ba m\b", "A-M", text)
        pitch = rng.uniform(*PITCH_RANGE)
        # Piper's noise is generated inside its graph and cannot be seeded, so it is disabled.
        settings = SynthesisConfig(length_scale=rng.uniform(*DURATION_RANGE) * pitch, noise_scale=0, noise_w_scale=0)
        sentences = [chunk.audio_float_array for chunk in self._piper.synthesize(text, settings)]
        if not sentences:
            return np.zeros(0, dtype=np.float32)
        # Scaling the sample rate shifts pitch and formants together, like a change of vocal tract length.
        # A round rate keeps the resampling filter short.
        return resample_audio(np.concatenate(sentences), round(round(self._piper.config.sample_rate * pitch, -2)))


def choose_voice(rng: np.random.Generator) -> str:
    """Return a voice name sampled by VOICE_WEIGHTS."""
    return str(rng.choice(list(VOICE_WEIGHTS), p=list(VOICE_WEIGHTS.values())))
