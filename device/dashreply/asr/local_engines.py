"""Adapters for Vosk, PocketSphinx, sherpa-onnx and Android."""

from itertools import islice

from dashreply.asr.nbest_list import NBestList, ScoredText, build_nbest_list, to_log_score
from dashreply.asr.payloads import (
    check_items,
    check_iterable,
    check_number,
    check_string,
    decode_payload,
    describe_format,
    get_items,
    get_number,
    get_text,
    has_field,
    parse_payload,
    require_field,
)
from dashreply.errors import InputError
from dashreply.text.tokeniser import strip_noise

_MAX_LIVE_PATHS = 100  # the decoder searches for each further path on demand, and most repeat an earlier text


def from_vosk(payload: object) -> NBestList:
    """Adapt `Result()` or `FinalResult()`. The confidence of an alternative is already a log-likelihood."""
    with describe_format("vosk", '{"alternatives": [{"text", "confidence"}]} or {"text"}'):
        result = parse_payload(payload)
        if has_field(result, "alternatives"):
            alternatives = get_items(result, "alternatives")
            return build_nbest_list((get_text(item, "text"), get_number(item, "confidence")) for item in alternatives)
        if is_vosk_partial(result):
            raise InputError("a partial result is not final")
        return build_nbest_list([(get_text(result, "text"), None)])


def is_vosk_partial(result: object) -> bool:
    return has_field(result, "partial") and not has_field(result, "text")


def from_pocketsphinx(payload: object) -> NBestList:
    """Adapt `Decoder.nbest()`, `Decoder.hyp()`, or a line that the `pocketsphinx` command prints."""
    with describe_format("pocketsphinx", 'the items of Decoder.nbest(), each with hypstr and score, or {"t"}'):
        result = parse_payload(payload)
        if has_field(result, "t"):
            return build_nbest_list([(get_text(result, "t"), None)])
        if result is None or has_field(result, "hypstr"):
            result = [result]
        paths = check_items(result) if isinstance(result, list) else islice(check_iterable(result), _MAX_LIVE_PATHS)
        scored_texts = [_read_path(path) for path in paths if path is not None]
        # Scores are linear, so one may underflow to 0: its path then sorts last.
        if all(score is not None for _, score in scored_texts):
            scored_texts.sort(key=lambda item: -(item[1] or 0))
        return build_nbest_list((text, to_log_score(score)) for text, score in scored_texts)


def _read_path(path: object) -> ScoredText:
    require_field(path, "hypstr")
    return get_text(path, "hypstr", ""), get_number(path, "score")


def from_sherpa_onnx(payload: object) -> NBestList:
    """Adapt the text of `get_result()`, a result object or its JSON. There is one hypothesis, so no score."""
    with describe_format("sherpa-onnx", 'plain text or {"text"}'):
        result = decode_payload(payload)
        if isinstance(result, str) and not is_json_object(result):
            result = {"text": result}
        text = strip_noise(get_text(parse_payload(result), "text"))
        return build_nbest_list([(text.lower() if text.isupper() else text, None)])


def is_json_object(text: str) -> bool:
    return text.lstrip().startswith("{")


def from_android(payload: object) -> NBestList:
    """Adapt the Bundle that `onResults` receives, as a map."""
    with describe_format("android", '{"results_recognition": [text], "confidence_scores": [number]}'):
        result = parse_payload(payload)
        require_field(result, "results_recognition")
        texts = [check_string(text, "a result") for text in get_items(result, "results_recognition", ())]
        scores = [to_log_score(check_number(score, "a score")) for score in get_items(result, "confidence_scores", ())]
        return build_nbest_list(zip(texts, scores if len(scores) == len(texts) else [None] * len(texts)))
