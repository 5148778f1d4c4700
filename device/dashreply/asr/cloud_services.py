"""Adapters for Google, Azure and Deepgram."""

from collections.abc import Mapping
from typing import Any

from dashreply.asr.nbest_list import NBestList, ScoredText, build_nbest_list, join_segments, to_log_score
from dashreply.asr.payloads import (
    check_items,
    describe_format,
    get_field,
    get_items,
    get_number,
    get_text,
    has_field,
    parse_payload,
)
from dashreply.errors import InputError

_GOOGLE_METADATA_KEYS = ("totalbilledtime", "requestid", "metadata", "speechadaptationinfo", "usinglegacymodels")
# The JavaScript SDK serialises a status as its index in this list.
_AZURE_STATUSES = ("Success", "NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "Error", "EndOfDictation")
_AZURE_SILENCES = ("NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "EndOfDictation")
_DEEPGRAM_EVENTS = ("Metadata", "SpeechStarted", "UtteranceEnd", "Connected", "ConfigureSuccess", "Warning")


def from_google(payload: object) -> NBestList:
    """Adapt a RecognizeResponse or a StreamingRecognizeResponse, whose results are consecutive segments."""
    with describe_format("google", '{"results": [{"alternatives": [{"transcript", "confidence"}]}]}'):
        response = parse_payload(payload)
        if _has_google_error(response):
            raise InputError("the response reports an error")
        if is_google_event(response) or is_google_interim(response):
            raise InputError("an interim result or a speech event is not final")
        if not has_field(response, "results") and not _is_google_silence(response):
            raise InputError('there is no "results"')
        results = get_items(response, "results", ())
        return join_segments(_read_alternatives(result) for result in results if not _is_interim_result(result))


def is_google_event(response: object) -> bool:
    """Return whether `response` only reports voice activity."""
    event_type = get_field(response, "speechEventType", None) or get_field(response, "speech_event_type", None)
    is_event = event_type and event_type != "SPEECH_EVENT_UNSPECIFIED"
    return bool(is_event) and not get_items(response, "results", ()) and not _has_google_error(response)


def is_google_interim(response: object) -> bool:
    results = get_items(response, "results", ())
    return bool(results) and all(map(_is_interim_result, results)) and not _has_google_error(response)


def _is_interim_result(result: object) -> bool:
    """Protobuf's JSON omits a false `isFinal`, but only an interim result has `stability`."""
    is_final = get_field(result, "isFinal", get_field(result, "is_final", None))
    return has_field(result, "stability") if is_final is None else not is_final


def _has_google_error(response: object) -> bool:
    """A library's response always has an `error`, whose code is 0 on success."""
    error = get_field(response, "error", None)
    if isinstance(error, str) or error is None:
        return bool(error)
    return bool(get_field(error, "code", 0) or get_field(error, "message", ""))


def _is_google_silence(response: object) -> bool:
    """Protobuf's JSON omits an empty list, which leaves only the request's metadata."""
    return isinstance(response, Mapping) and all(
        str(key).replace("_", "").lower() in _GOOGLE_METADATA_KEYS for key in response
    )


def _read_alternatives(segment: object) -> list[ScoredText]:
    return [
        (get_text(alternative, "transcript", ""), to_log_score(get_number(alternative, "confidence")))
        for alternative in get_items(segment, "alternatives", ())
    ]


def from_azure(payload: object) -> NBestList:
    """Adapt the simple or the detailed format, or the Python SDK's result. Azure's order overrules its scores."""
    with describe_format("azure", '{"RecognitionStatus", "NBest": [{"Confidence", "Display"}]} or {"DisplayText"}'):
        result = parse_payload(payload)
        if not isinstance(result, Mapping) and has_field(result, "reason"):
            result = _convert_azure_sdk_result(result)
        if is_azure_interim(result):
            raise InputError("an interim result is not final")
        status = get_field(result, "RecognitionStatus", "Success")
        if type(status) is int and 0 <= status < len(_AZURE_STATUSES):
            status = _AZURE_STATUSES[status]
        if status in _AZURE_SILENCES:
            return NBestList()
        if status != "Success":
            raise InputError("its RecognitionStatus reports a failure")
        entries = get_items(result, "NBest", ())
        if not entries and (has_field(result, "DisplayText") or not has_field(result, "NBest")):
            return build_nbest_list([(get_text(result, "DisplayText"), None)])
        return build_nbest_list(
            (_get_azure_text(item), to_log_score(get_number(item, "Confidence"))) for item in entries
        )


def is_azure_interim(result: object) -> bool:
    return has_field(result, "Text") and not has_field(result, "RecognitionStatus")


def _convert_azure_sdk_result(result: Any) -> Any:
    """Return the service's JSON for a SpeechRecognitionResult, or an equivalent if it has none."""
    match getattr(result.reason, "name", None):
        case "RecognizedSpeech":
            return parse_payload(get_text(result, "json", "") or {"DisplayText": get_text(result, "text")})
        case "RecognizingSpeech":
            return {"Text": ""}
        case "NoMatch":
            return {"RecognitionStatus": "NoMatch"}
    cancellation_reason = getattr(get_field(result, "cancellation_details", None), "reason", None)
    is_end_of_stream = getattr(cancellation_reason, "name", None) == "EndOfStream"
    return {"RecognitionStatus": "EndOfDictation" if is_end_of_stream else "Error"}


def _get_azure_text(entry: object) -> str:
    """Prefer Display, the only form with capitalised names and a question mark."""
    forms = [get_text(entry, form) for form in ("Display", "ITN", "Lexical") if has_field(entry, form)]
    if not forms:
        raise InputError('there is no "Display", "ITN" or "Lexical"')
    return next(filter(None, forms), "")


def from_deepgram(payload: object) -> NBestList:
    """Adapt a pre-recorded response, a streaming message that ends an utterance, or the list of its messages."""
    shape = '{"results": {"channels": [{"alternatives"}]}}, or {"channel": {"alternatives"}, "is_final"}'
    with describe_format("deepgram", shape):
        response = parse_payload(payload)
        if isinstance(response, list):
            messages = [*map(parse_payload, check_items(response))]
        elif ends_deepgram_utterance(response):
            messages = [response]
        else:
            raise InputError("the message is not final; give the utterance's messages as a list, up to speech_final")
        segments = [_read_deepgram_segment(message) for message in messages if is_deepgram_final(message)]
        if not segments:
            raise InputError("an interim result or an event is not final")
        return join_segments(segments)


def is_deepgram_final(message: object) -> bool:
    """Return whether `message` is neither an event nor a transcript that a later message replaces."""
    if get_text(message, "type", "") == "TurnInfo":
        return get_text(message, "event") == "EndOfTurn"
    return not is_deepgram_event(message) and get_field(message, "is_final", True) is not False


def is_deepgram_event(message: object) -> bool:
    return get_text(message, "type", "") in _DEEPGRAM_EVENTS


def ends_deepgram_utterance(message: object) -> bool:
    """A message with `is_final` but not `speech_final` is one segment of an utterance that continues."""
    if get_text(message, "type", "") == "UtteranceEnd":
        return True
    has_ended = get_field(message, "speech_final", True) or get_field(message, "from_finalize", False)
    return is_deepgram_final(message) and bool(has_ended)


def _read_deepgram_segment(message: object) -> list[ScoredText]:
    message_type = get_text(message, "type", "")
    if message_type == "Error" or has_field(message, "err_code"):
        raise InputError("the response reports an error")
    if message_type == "TurnInfo":
        return [(get_text(message, "transcript"), None)]
    if has_field(message, "channel"):
        return _read_alternatives(get_field(message, "channel"))
    channels = [*map(_read_alternatives, get_items(get_field(message, "results"), "channels"))]
    spoken = [alternatives for alternatives in channels if any(text for text, _ in alternatives)]
    if len({alternatives[0][0] for alternatives in spoken}) > 1:
        raise InputError("several channels have speech; give only the driver's")
    return spoken[0] if spoken else []
