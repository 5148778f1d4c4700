"""Adapters for Whisper: a transcription's segments, and CTranslate2's beams."""

import re
from itertools import chain
from typing import Any, NamedTuple

from dashreply import limits
from dashreply.asr.nbest_list import NBestList, build_nbest_list
from dashreply.asr.payloads import (
    check_items,
    check_number,
    check_string,
    describe_format,
    get_items,
    get_number,
    get_text,
    has_field,
    parse_payload,
)
from dashreply.errors import InputError
from dashreply.text.tokeniser import strip_noise

_NO_SPEECH_THRESHOLD, _LOGPROB_THRESHOLD = 0.6, -1.0  # the defaults of Whisper's `transcribe`
_MAX_SPEECH_DOUBT = 0.5  # a no_speech_probability at which the engine offers replies, but is never sure
_SENTENCE_END = re.compile(r"(?<!\.)[.!?][\"')\]]*\s*$")
_SPECIAL_TOKEN = re.compile(r"<\|[^|]*\|>")
# Byte-level BPE writes a printable Latin-1 byte as itself, and the other bytes, in order, from U+0100.
_UNPRINTABLE_BYTES = chain(range(0x21), range(0x7F, 0xA1), [0xAD])
_TOKEN_BYTES = dict(enumerate(_UNPRINTABLE_BYTES, 0x100))


class _Segment(NamedTuple):
    text: str
    no_speech_probability: float | None
    mean_logprob: float | None

    @property
    def is_silent(self) -> bool:
        """Whisper's own rule: a confident decoding overrules a high no-speech probability."""
        is_confident = self.mean_logprob is not None and self.mean_logprob > _LOGPROB_THRESHOLD
        return (self.no_speech_probability or 0) >= _NO_SPEECH_THRESHOLD and not is_confident


def from_whisper(payload: object) -> NBestList:
    """Adapt openai-whisper's result, faster-whisper's segments (or what `transcribe` returns) or whisper.cpp's JSON."""
    with describe_format(
        "whisper", '{"text", "segments": [{"text", "no_speech_prob"}]}, segments, or {"transcription"}'
    ):
        segments = [
            _Segment(get_text(item, "text"), _get_no_speech_probability(item), get_number(item, "avg_logprob"))
            for item in _get_segments(parse_payload(payload))
        ]
        kept = _trim_trailing_silence(segments)
        nbest = build_nbest_list([(" ".join(segment.text for segment in kept), None)])
        nbest.no_speech_probability = _combine_probabilities(segments, kept)
        return nbest


def from_ctranslate2(payload: object) -> NBestList:
    """Adapt a result of `ctranslate2.models.Whisper.generate`, with one hypothesis for each beam."""
    with describe_format("ctranslate2", '{"sequences": [[token]], "scores", "no_speech_prob"}'):
        result = parse_payload(payload)
        if isinstance(result, list) and len(result) == 1:  # `generate` returns a batch
            (result,) = result
        texts = [*map(_decode_sequence, get_items(result, "sequences"))]
        scores = [check_number(score, "a score") for score in get_items(result, "scores", ())]
        if not texts:
            return NBestList()
        scores = scores if len(scores) == len(texts) else [None] * len(texts)
        top_beam = [_Segment(texts[0], _get_no_speech_probability(result), scores[0])]
        kept = _trim_trailing_silence(top_beam)
        nbest = build_nbest_list(zip(texts, scores) if kept else ())
        nbest.no_speech_probability = _combine_probabilities(top_beam, kept)
        return nbest


def _get_segments(result: Any) -> list[Any]:
    if has_field(result, "transcription"):
        return get_items(result, "transcription")
    if has_field(result, "text"):
        return get_items(result, "segments", ()) or [result]
    if has_field(result, "segments"):
        return get_items(result, "segments")
    if isinstance(result, tuple) and len(result) == 2 and has_field(result[1], "language"):
        result = result[0]
    return check_items(result)


def _get_no_speech_probability(record: object) -> float | None:
    probability = get_number(record, "no_speech_prob")
    return None if probability is None else limits.check_probability(probability, "no_speech_prob", 0)


def _trim_trailing_silence(segments: list[_Segment]) -> list[_Segment]:
    """Drop the silent segments after the last complete sentence, where Whisper hallucinates "Thank you.".

    Any other silent segment is kept, since dropping a "Don't" would invert the message.
    """
    end = max((index + 1 for index, segment in enumerate(segments) if not segment.is_silent), default=0)
    while 0 < end < len(segments) and not _SENTENCE_END.search(segments[end - 1].text):
        end += 1
    return segments[:end]


def _combine_probabilities(segments: list[_Segment], kept: list[_Segment]) -> float | None:
    """Return the highest no-speech probability of the `kept` segments with words, or else of all `segments`."""
    probabilities = [item.no_speech_probability for item in segments if item.no_speech_probability is not None]
    if not probabilities:
        return None
    spoken = [segment.no_speech_probability or 0 for segment in kept if strip_noise(segment.text)]
    return min(max(spoken), _MAX_SPEECH_DOUBT) if spoken else max(probabilities)


def _decode_sequence(sequence: object) -> str:
    """Return the text of a beam, which is a list of byte-level BPE tokens or is already decoded."""
    if isinstance(sequence, str):
        return _SPECIAL_TOKEN.sub("", check_string(sequence, "a sequence"))
    tokens = "".join(check_string(token, "a token") for token in check_items(sequence, "a sequence"))
    try:
        return _SPECIAL_TOKEN.sub("", tokens).translate(_TOKEN_BYTES).encode("latin-1").decode(errors="ignore")
    except UnicodeEncodeError:
        raise InputError("a token is not from a byte-level vocabulary") from None
