"""Speech recognisers with a common interface, from 16 kHz samples to an N-best list.

Each class imports its own engine, so that using one does not require the other's packages.
"""

import math
from collections.abc import Iterable
from itertools import islice
from tempfile import TemporaryDirectory
from typing import Protocol, TypedDict

import numpy as np

from dashreply_training.simulation.audio import SAMPLE_RATE, Samples

NBEST_SIZE = 5


class Hypothesis(TypedDict):
    """One N-best entry, in the engine's input format."""

    text: str
    score: float  # on a log scale, higher is better


class Recogniser(Protocol):
    """The interface that the simulator requires."""

    snr_range: tuple[float, float]  # in dB, where errors are frequent but most words are still correct

    def recognise(self, samples: Samples) -> list[Hypothesis]:
        """Return distinct hypotheses, best first; empty if `samples` has no speech."""


class PocketSphinx:
    """PocketSphinx 5 with its own US English model: lower-case words, and phonetically close errors."""

    snr_range = (15.0, 25.0)

    def __init__(self) -> None:
        from pocketsphinx import Decoder

        # A tenth of the default search width is a fifth faster, and no less accurate on short sentences.
        self._decoder = Decoder(samprate=SAMPLE_RATE, maxhmmpf=3000, maxwpf=10, loglevel="FATAL")

    def recognise(self, samples: Samples) -> list[Hypothesis]:
        """Return distinct hypotheses, best first; empty if `samples` has no speech."""
        # Otherwise the noise estimate of one utterance carries over to the next.
        self._decoder.reinit_feat()
        self._decoder.start_utt()
        self._decoder.process_raw((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
        self._decoder.end_utt()
        # The paths are unsorted and mostly duplicates, with linear scores, and are None on noise.
        paths = islice(self._decoder.nbest() or (), 100)
        return select_nbest((path.hypstr, math.log(path.score)) for path in paths if path and path.score > 0)


class Whisper:
    """Whisper tiny.en under CTranslate2: cased, punctuated text, and fluent errors."""

    snr_range = (0.0, 10.0)

    def __init__(self, model: str = "openai/whisper-tiny.en") -> None:
        import ctranslate2
        from transformers import AutoTokenizer, WhisperFeatureExtractor

        self._features = WhisperFeatureExtractor.from_pretrained(model)
        self._tokeniser = AutoTokenizer.from_pretrained(model, clean_up_tokenization_spaces=False)
        # Converting takes a second or two, which is not worth a cache.
        with TemporaryDirectory() as directory:
            ctranslate2.converters.TransformersConverter(model).convert(directory, quantization="int8", force=True)
            self._model = ctranslate2.models.Whisper(directory, compute_type="int8", intra_threads=1)
        self._to_storage_view = ctranslate2.StorageView.from_array

    def recognise(self, samples: Samples) -> list[Hypothesis]:
        """Return distinct hypotheses, best first; empty if `samples` has no speech."""
        # Padding to 10 seconds rather than the usual 30 is four times as fast, for about one more error in 100 words.
        window_samples = min(max(10, len(samples) // SAMPLE_RATE + 5), 30) * SAMPLE_RATE
        features = self._features(samples, sampling_rate=SAMPLE_RATE, max_length=window_samples, return_tensors="np")
        (result,) = self._model.generate(
            self._to_storage_view(np.ascontiguousarray(features.input_features)),
            [["<|startoftranscript|>", "<|notimestamps|>"]],
            beam_size=NBEST_SIZE,
            num_hypotheses=NBEST_SIZE,
            return_scores=True,
            # In noise Whisper can loop indefinitely; this limit exceeds any real speaking rate.
            max_length=40 + 16 * len(samples) // SAMPLE_RATE,
        )
        texts = self._tokeniser.batch_decode(result.sequences_ids, skip_special_tokens=True)
        return select_nbest(zip(texts, result.scores, strict=True))


RECOGNISERS: dict[str, type[Recogniser]] = {"pocketsphinx": PocketSphinx, "whisper": Whisper}


def select_nbest(scored_texts: Iterable[tuple[str, float]]) -> list[Hypothesis]:
    """Return the NBEST_SIZE best distinct, non-blank texts of `scored_texts`, each with its highest score."""
    score_by_text: dict[str, float] = {}
    for text, score in sorted(scored_texts, key=lambda pair: -pair[1]):
        if text.strip():
            score_by_text.setdefault(text.strip(), score)
    return [Hypothesis(text=text, score=round(score, 3)) for text, score in islice(score_by_text.items(), NBEST_SIZE)]
