"""Recognises a WAV file with PocketSphinx, in place of a head unit's microphone and recogniser."""

import wave
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dashreply import InputError, asr

_SAMPLE_RATE = 16_000  # of PocketSphinx's English model
_MAX_SECONDS, _SUPPORTED_RATES = 60, range(8_000, 192_001)
_MAX_HYPOTHESES = 5


def recognise_wav(path: Path) -> list[tuple[str, float | None]]:
    decoder, samples = _get_decoder(), _read_samples(path)
    if not samples.strip(b"\0"):  # the decoder outputs words for digital silence
        return []
    decoder.reinit_feat()  # otherwise one recording's noise estimate affects the next
    decoder.start_utt()
    decoder.process_raw(samples, full_utt=True)
    decoder.end_utt()
    return asr.from_pocketsphinx(decoder.nbest())[:_MAX_HYPOTHESES]


@cache
def _get_decoder() -> Any:
    from pocketsphinx import Decoder

    return Decoder(samprate=_SAMPLE_RATE, loglevel="FATAL")


def _read_samples(path: Path) -> bytes:
    """Return the audio in `path` as 16-bit mono PCM at the model's sample rate."""
    try:
        with wave.open(str(path)) as recording:
            channel_count, sample_width, rate = recording.getparams()[:3]
            if sample_width != 2 or channel_count > 2 or rate not in _SUPPORTED_RATES:
                raise wave.Error
            # A header written to a pipe has no valid length, so the frames are counted.
            data = recording.readframes(_MAX_SECONDS * rate + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except wave.Error, EOFError, RuntimeError:
        raise InputError(f"{path}: not a WAV file of 16-bit PCM, mono or stereo, at 8 to 192 kHz") from None
    frame_count = len(data) // (2 * channel_count)
    if frame_count > _MAX_SECONDS * rate:
        raise InputError(f"{path}: exceeds the limit of {_MAX_SECONDS} seconds")
    if not (sample_count := frame_count * _SAMPLE_RATE // rate):
        return b""
    mono = np.frombuffer(data, np.int16, frame_count * channel_count).reshape(frame_count, channel_count).mean(axis=1)
    resampled = np.fft.irfft(np.fft.rfft(mono), sample_count) * sample_count / frame_count
    return bytes(resampled.round().clip(-32768, 32767).astype(np.int16))
