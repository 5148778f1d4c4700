"""The adapters by name, for `--from` and the socket's `recogniser` argument."""

from collections.abc import Callable

from dashreply.asr.cloud_services import from_azure, from_deepgram, from_google
from dashreply.asr.kaldi import from_kaldi
from dashreply.asr.local_engines import from_android, from_pocketsphinx, from_sherpa_onnx, from_vosk
from dashreply.asr.nbest_list import NBestList
from dashreply.asr.whisper import from_ctranslate2, from_whisper
from dashreply.errors import InputError

ADAPTERS: dict[str, Callable[[object], NBestList]] = {
    "android": from_android,
    "azure": from_azure,
    "ctranslate2": from_ctranslate2,
    "deepgram": from_deepgram,
    "google": from_google,
    "kaldi": from_kaldi,
    "pocketsphinx": from_pocketsphinx,
    "sherpa-onnx": from_sherpa_onnx,
    "vosk": from_vosk,
    "whisper": from_whisper,
}


def adapt(recogniser: object, payload: object) -> NBestList:
    """Return the hypotheses in `payload`, by the adapter named `recogniser`."""
    if not isinstance(recogniser, str) or recogniser not in ADAPTERS:
        raise InputError(f"unknown recogniser; the recognisers are {', '.join(ADAPTERS)}")
    return ADAPTERS[recogniser](payload)
