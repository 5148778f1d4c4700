"""The recogniser adapters."""

import json
import math
from enum import Enum
from itertools import repeat
from types import SimpleNamespace as Object

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import InputError, asr

LOG = math.log


def build_unscored(*texts):
    return [(text, None) for text in texts]


def build_path(text, score):
    return Object(hypstr=text, score=score)


def build_segment(*texts, **fields):
    return {"alternatives": [{"transcript": text} for text in texts], **fields}


def build_whisper_segment(text, no_speech_prob, avg_logprob=-1.2):
    return {"text": text, "avg_logprob": avg_logprob, "no_speech_prob": no_speech_prob}


def build_azure_result(reason, text="", json_text="", cancellation=None):
    """The attributes of the Python SDK's SpeechRecognitionResult."""
    details = cancellation and Object(reason=Enum("CancellationReason", cancellation)[cancellation])
    return Object(reason=Enum("ResultReason", reason)[reason], text=text, json=json_text, cancellation_details=details)


def build_deepgram_message(text, is_final=True, speech_final=True):
    channel = {"alternatives": [{"transcript": text, "confidence": 0.9, "words": []}]}
    return {"type": "Results", "is_final": is_final, "speech_final": speech_final, "channel": channel}


def build_vosk(*pairs):
    return {"alternatives": [{"text": text, "confidence": score} for text, score in pairs]}


def build_android(texts, scores):
    return {"results_recognition": texts, "confidence_scores": scores}


@pytest.mark.parametrize(
    ("recogniser", "payload", "expected"),
    [
        ("vosk", build_vosk((" on my way", 228.4), (" on [unk] day", 225)), [("on my way", 228.4), ("on day", 225)]),
        ("vosk", build_vosk(("", 1.0)), []),
        ("vosk", build_vosk(("", 90.0), ("the", 88.0)), [("", 90.0), ("the", 88.0)]),
        ("vosk", build_vosk(("a", math.nan), ("b", 2.0)), build_unscored("a", "b")),
        ("vosk", '{\n  "text" : "on my way"\n}', build_unscored("on my way")),
        ("vosk", b'{"text": "[unk]"}', []),
        (
            "pocketsphinx",
            [build_path("b", 0.1), None, build_path("a", 0.2), build_path("b", 0.15)],
            [("a", LOG(0.2)), ("b", LOG(0.15))],
        ),
        ("pocketsphinx", [build_path("b", 0.0), build_path("a", 0.2)], build_unscored("a", "b")),
        ("pocketsphinx", [build_path("<s> go to(2) <sil> it [NOISE] </s>", 1)], [("go to it", 0)]),
        ("pocketsphinx", repeat(build_path("a", 1)), [("a", 0)]),
        ("pocketsphinx", build_path("a", 1), [("a", 0)]),
        ("pocketsphinx", [None, build_path(None, 1)], []),
        ("pocketsphinx", None, []),
        ("pocketsphinx", {"b": 0, "p": 0.9, "t": "on my way", "w": [{"t": "<s>"}]}, build_unscored("on my way")),
        (
            "whisper",
            {"text": " A. B.", "segments": [build_whisper_segment(" A.", 0), build_whisper_segment(" B.", 0)]},
            build_unscored("A. B."),
        ),
        ("whisper", {"text": " Almost there (engine revving)"}, build_unscored("Almost there")),
        ("whisper", {"text": "", "segments": []}, []),
        (
            "whisper",
            [build_whisper_segment(" On my way.", 0.02), build_whisper_segment(" Thank you.", 0.9)],
            build_unscored("On my way."),
        ),
        ("whisper", [build_whisper_segment(" On my way.", 0.62, -0.3)], build_unscored("On my way.")),
        ("whisper", [build_whisper_segment(" On my way.", 0.62, -1.3)], []),
        (
            "whisper",
            [build_whisper_segment(" Don't", 0.9), build_whisper_segment(" call me.", 0.1)],
            build_unscored("Don't call me."),
        ),
        (
            "whisper",
            [
                build_whisper_segment(" I can", 0.1),
                build_whisper_segment(" not.", 0.9),
                build_whisper_segment(" Bye.", 0.9),
            ],
            build_unscored("I can not."),
        ),
        (
            "ctranslate2",
            [Object(sequences=[["<|0.00|>", "ĠCaf", "Ã©", "."], ["ĠC", "alf"]], scores=[-0.2, -0.9], no_speech_prob=0)],
            [("Café.", -0.2), ("Calf", -0.9)],
        ),
        ("ctranslate2", {"sequences": [" Hi.", " High."], "scores": []}, build_unscored("Hi.", "High.")),
        ("ctranslate2", {"sequences": [["ĠBye"]], "scores": [-1.4], "no_speech_prob": 0.9}, []),
        ("sherpa-onnx", "ON MY WAY", build_unscored("on my way")),
        ("sherpa-onnx", "10", build_unscored("10")),
        ("sherpa-onnx", "", []),
        ("whisper", (iter([Object(**build_whisper_segment(" Hi.", 0))]), Object(language="en")), build_unscored("Hi.")),
        ("whisper", {"transcription": [{"text": " See you"}, {"text": " at six."}]}, build_unscored("See you at six.")),
        ("whisper", {"transcription": [{"text": " [BLANK_AUDIO]"}]}, []),
        ("sherpa-onnx", {"text": " ON MY <unk> WAY", "tokens": [], "ys_probs": [-0.1]}, build_unscored("on my way")),
        ("sherpa-onnx", Object(text="I'm with Sam.", ys_log_probs=[]), build_unscored("I'm with Sam.")),
        ("android", build_android(["a", "b"], [0.9, 0.5]), [("a", LOG(0.9)), ("b", LOG(0.5))]),
        ("android", build_android(["a", "b"], [0.9, -1]), build_unscored("a", "b")),
        ("android", build_android(["a", "b"], [0.9]), build_unscored("a", "b")),
        ("android", {"results_recognition": ["a", "b"]}, build_unscored("a", "b")),
        ("android", build_android(None, None), []),
        (
            "google",
            {"results": [{"alternatives": [{"transcript": "a", "confidence": 0.9}, {"transcript": "b"}]}]},
            build_unscored("a", "b"),
        ),
        ("google", {"results": [{"alternatives": [{"transcript": "a", "confidence": 0}]}]}, build_unscored("a")),
        (
            "google",
            {"results": [build_segment("a", "b"), {}, build_segment(" c", " d")]},
            build_unscored("a c", "b c", "a d"),
        ),
        (
            "google",
            {"results": [build_segment("a", isFinal=True), build_segment("b", isFinal=False)]},
            build_unscored("a"),
        ),
        ("google", {"totalBilledTime": "3s", "requestId": "1"}, []),
        ("google", {}, []),
        (
            "google",
            {"results": [build_segment("a", isFinal=True), build_segment("b", stability=0.9)]},
            build_unscored("a"),
        ),
        (
            "google",
            Object(
                error=Object(code=0, message=""),
                speech_event_type=0,
                results=[build_segment("a", is_final=True, stability=0)],
            ),
            build_unscored("a"),
        ),
        ("azure", {"RecognitionStatus": 0, "DisplayText": "Hi."}, build_unscored("Hi.")),
        ("azure", {"RecognitionStatus": 2}, []),
        ("azure", build_azure_result("RecognizedSpeech", "Hi."), build_unscored("Hi.")),
        ("azure", build_azure_result("RecognizedSpeech", "Hi.", '{"NBest": [{"Display": "A"}]}'), build_unscored("A")),
        ("azure", build_azure_result("NoMatch"), []),
        ("azure", build_azure_result("Canceled", cancellation="EndOfStream"), []),
        (
            "deepgram",
            {"metadata": {}, "results": {"channels": [build_segment(""), build_segment("a", "b")]}},
            build_unscored("a", "b"),
        ),
        ("deepgram", build_deepgram_message("on my way"), [("on my way", LOG(0.9))]),
        ("deepgram", build_deepgram_message(""), []),
        (
            "deepgram",
            [build_deepgram_message(*m) for m in [("i can", True, False), ("knot", False, False), ("not", True, True)]],
            build_unscored("i can not"),
        ),
        ("deepgram", {"type": "TurnInfo", "event": "EndOfTurn", "transcript": "Hi."}, build_unscored("Hi.")),
        ("kaldi", "utt1 on my way", build_unscored("on my way")),
        ("kaldi", "1089-134686-0001 on my way", build_unscored("on my way")),
        (
            "azure",
            {
                "RecognitionStatus": "Success",
                "NBest": [
                    {"Confidence": 0.5, "Lexical": "at six", "ITN": "at 6", "Display": "At 6?"},
                    {"Confidence": 0.8, "Lexical": "at sex"},
                ],
            },
            [("At 6?", LOG(0.5)), ("at sex", LOG(0.8))],
        ),
        ("azure", {"RecognitionStatus": "Success", "DisplayText": "On my way."}, build_unscored("On my way.")),
        *(("azure", {"RecognitionStatus": s}, []) for s in ("NoMatch", "InitialSilenceTimeout", "BabbleTimeout")),
        ("kaldi", "car-7-10 j\ncar-7-2 b <UNK>\r\n\ncar-7-1 a\n", build_unscored("a", "b", "j")),
        ("kaldi", ["utt-1", "utt-2 "], []),
    ],
)
def test_payload_is_adapted(recogniser, payload, expected):
    assert getattr(asr, f"from_{recogniser.replace('-', '_')}")(payload) == expected


@pytest.mark.parametrize(
    ("recogniser", "payload", "message"),
    [
        ("vosk", {"partial": "heron"}, "partial result is not final"),
        ("vosk", {"alternatives": "heron"}, "not a list"),
        ("vosk", build_vosk(("heron", "high")), "must be a number"),
        ("vosk", "heron", "not valid JSON"),
        ("vosk", b"\xff", "not UTF-8"),
        ("pocketsphinx", {"text": "heron"}, "not a list"),
        ("pocketsphinx", ["heron"], 'no "hypstr"'),
        ("whisper", {"segments": ["heron"]}, 'object with "text"'),
        ("whisper", [build_whisper_segment("heron", 7)], "from 0 to 1"),
        ("whisper", repeat(build_whisper_segment("heron", 0)), "limit of 10,000"),
        ("sherpa-onnx", {"tokens": ["heron"]}, 'no "text"'),
        ("android", {"results_recognition": [1]}, "must be a string"),
        ("android", {"text": "heron"}, 'no "results_recognition"'),
        ("google", {"text": "heron"}, 'no "results"'),
        ("google", {"error": {"code": 3, "message": "heron"}, "results": []}, "reports an error"),
        ("google", Object(error=Object(code=11, message="heron"), results=[]), "reports an error"),
        ("google", {"results": [build_segment("heron", stability=0.9)]}, "not final"),
        ("google", {"speechEventType": "END_OF_SINGLE_UTTERANCE"}, "not final"),
        ("azure", {"RecognitionStatus": 4}, "reports a failure"),
        ("azure", build_azure_result("Canceled", cancellation="Error"), "reports a failure"),
        ("azure", build_azure_result("RecognizingSpeech", "heron"), "not final"),
        ("deepgram", build_deepgram_message("heron", False, False), "not final"),
        ("deepgram", build_deepgram_message("heron", True, False), "as a list"),
        ("deepgram", {"type": "TurnInfo", "event": "EagerEndOfTurn", "transcript": "heron"}, "not final"),
        ("deepgram", {"err_code": "Bad Request", "err_msg": "heron"}, "reports an error"),
        ("deepgram", {"results": {"channels": [build_segment("heron"), build_segment("egret")]}}, "several channels"),
        ("kaldi", "1089-134686-0001 heron\n1089-134686-0002 egret", "several utterances"),
        ("kaldi", "utt-1 12 345 67", "int2sym.pl"),
        ("google", {"results": [build_segment("heron", isFinal=False)]}, "not final"),
        ("azure", {"RecognitionStatus": "Error"}, "reports a failure"),
        ("azure", {"NBest": [{"Text": "heron"}]}, 'no "Display"'),
        ("kaldi", "the heron", "utterance id"),
        ("kaldi", "a-1 heron\nb-1 heron", "several utterances"),
    ],
)
def test_invalid_payload_error_names_expected_format(recogniser, payload, message):
    with pytest.raises(InputError, match=f"expected {recogniser} output, .*{message}") as error:
        asr.adapt(recogniser, payload)
    assert "heron" not in str(error.value)


@pytest.mark.parametrize(("probability", "is_speech"), [(0.9, False), (0.01, True)])
def test_no_speech_probability_separates_speech_from_hallucination(built_in_engine, probability, is_speech):
    hypotheses = asr.from_whisper(
        {"text": " Thank you.", "segments": [build_whisper_segment(" Thank you.", probability)]}
    )
    assert hypotheses.no_speech_probability == probability
    assert (built_in_engine.suggest(hypotheses).status != "no_speech") == is_speech
    assert (
        built_in_engine.pick(asr.from_whisper([build_whisper_segment(" Yes.", probability)]), ["On my way."]).action
        == "yes"
    ) == is_speech


@pytest.mark.parametrize("time", ["630", "6.30", "6:30"])
def test_whisper_time_formats(built_in_engine, time):
    hypotheses = asr.from_whisper({"text": f" See you at {time}."})
    assert built_in_engine.rerank(hypotheses, ["See you at <time>."]).suggestions[0].text == "See you at 6:30."


KEYS = "alternatives text confidence partial t hypstr score segments no_speech_prob transcription results transcript"
KEYS += " sequences scores channel channels type error stability"
KEYS += " results_recognition confidence_scores isFinal RecognitionStatus NBest Display DisplayText Confidence"


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "on my way", "u-1 hi", "[]"]),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
        max_leaves=10,
    )
)
def test_arbitrary_json_is_adapted_or_raises_input_error(built_in_engine, payload):
    for recogniser, adapter in asr.ADAPTERS.items():
        try:
            hypotheses = adapter(payload)
        except InputError as error:
            assert f"expected {recogniser} output" in str(error)
        else:
            json.dumps(hypotheses, allow_nan=False)
            assert hypotheses or built_in_engine.suggest(hypotheses).status == "no_speech"


@pytest.mark.parametrize(
    "uncertain", [build_whisper_segment("On my way.", 0.45), build_whisper_segment("On my way.", 0.62, -0.3)]
)
def test_possible_silence_is_offered_but_never_sure(built_in_engine, uncertain):
    assert built_in_engine.suggest(asr.from_whisper([uncertain])).status == "choose"


def test_possible_silence_is_never_a_confirmation(built_in_engine):
    assert (
        built_in_engine.pick(asr.from_whisper([build_whisper_segment(" Yes.", 0.9, -0.3)]), ["On my way."]).action
        == "unclear"
    )


def test_live_pocketsphinx_iterator_is_read_for_100_paths():
    paths = iter([build_path("a", 1)] * 150)
    asr.from_pocketsphinx(paths)
    assert len([*paths]) == 50


def test_sequence_longer_than_maxsize_is_an_input_error(built_in_engine):
    with pytest.raises(InputError, match="the limit is 1,000"):
        built_in_engine.suggest(range(10**30))
