"""Adapters from each recogniser's native output to hypotheses: `engine.suggest(from_vosk(payload))`.

A payload is parsed JSON, JSON text, or the objects that the recogniser's Python library returns.
"""

from dashreply.asr.cloud_services import from_azure, from_deepgram, from_google
from dashreply.asr.kaldi import from_kaldi
from dashreply.asr.local_engines import from_android, from_pocketsphinx, from_sherpa_onnx, from_vosk
from dashreply.asr.nbest_list import NBestList
from dashreply.asr.registry import ADAPTERS, adapt
from dashreply.asr.transcripts import read_payloads
from dashreply.asr.whisper import from_ctranslate2, from_whisper

__all__ = [
    "ADAPTERS",
    "NBestList",
    "adapt",
    "from_android",
    "from_azure",
    "from_ctranslate2",
    "from_deepgram",
    "from_google",
    "from_kaldi",
    "from_pocketsphinx",
    "from_sherpa_onnx",
    "from_vosk",
    "from_whisper",
    "read_payloads",
]
