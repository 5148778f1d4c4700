"""The fuzz targets, each a function of raw bytes. Any exception other than the parser's own error is a finding."""

import base64
import hashlib
import json
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zlib import crc32

import msgpack
import numpy as np

from dashreply import BundleError, InputError, asr
from dashreply.bundle.reader import FEATURE_VERSION, PREFIX, Sections, parse_bundle, read_bundle
from dashreply.bundle.tables import pack_header, pack_tables
from dashreply.diagnostics.commands import METHODS
from dashreply.diagnostics.samples import NAMES, Sampler
from dashreply.dialogue.state import decode_state
from dashreply.model_loader import ModelLoader
from dashreply.nbest.hypotheses import parse_hypotheses
from dashreply.serving.protocol import Framer, Request, read_request_id
from dashreply.serving.service import Service, Session
from dashreply.text.tokeniser import SLOT
from dashreply_export.catalogue import slot_lists
from dashreply_export.formats.problems import Problems
from dashreply_export.formats.table_file import encode_table
from dashreply_export.formats.writing import read_models

FINDINGS = Path(__file__).with_name("findings")  # a file for each, named PARSER-...

_PAYLOADS = {
    "android": {"results_recognition": ["on my way", "on my weigh"], "confidence_scores": [0.9, -1]},
    "azure": {"RecognitionStatus": "Success", "NBest": [{"Confidence": 0.9, "Lexical": "hi", "Display": "Hi."}]},
    "ctranslate2": {"sequences": [["ĠHi", "."], ["ĠHigh"]], "scores": [-0.2, -0.9], "no_speech_prob": 0.1},
    "deepgram": [{"is_final": True, "speech_final": False, "channel": {"alternatives": [{"transcript": "hi"}]}}] * 2,
    "google": {"results": [{"alternatives": [{"transcript": "at", "confidence": 0.9}, {"transcript": "hat"}]}] * 2},
    "kaldi": ["utt-2 on my weigh", "utt-1 on my way"],
    "pocketsphinx": [{"hypstr": "<s> to(2) [NOISE]", "score": 0.02}, None],
    "sherpa-onnx": {"text": "ON MY <unk>", "tokens": ["ON"], "ys_probs": [-0.1]},
    "vosk": {"alternatives": [{"text": " [unk] way", "confidence": 231.5}]},
    "whisper": {"text": " Hi.", "segments": [{"text": " Hi.", "avg_logprob": -0.3, "no_speech_prob": 0.1}]},
}
_SLOT_LINES = [
    "I'll be there in <d> minutes.\nin twenty five minutes\nin an hour and a half",
    "See you at <time>.\nquarter to seven pm\nsee you at 6.30",
    "Tell <name> I'm at <place>.\ntell anna i'm at the station",
    "Take exit <d>, then <d> miles.\nexit 12th no wait 1,000 then two point five miles",
]
_DIALOGUES = [
    ["on my way", "yes"],
    ["i'll be there in minutes", "ten", "make it twenty", "add call me later", "yes"],
    ["i can make it|i can't make it", "the second one", "hold on", "", "okay", "no", "cancel"],
    ["on my way and i'll be there in five minutes", "change five to six", "no", "repeat", "yes"],
    ["tell her the parrot ate my ticket", "remove my", "yes"],
]
_STATE_TERMINATOR = b"\n\n"
_SLOT_TABLES = [
    "slot,value,heard_as\nspot,by the bins,next to the trash cans|bins\nspot,Bay 07,\nsize,12 oz,small\n",
    'Lists\n\nSlot;Value;Approved\n<depot>;"M\u00fcller & Co; north";yes\ndepot;\'-5;yes\ndepot;old yard;no\n',
    "value\tslot\n$12.50\tprice\n5:30 pm\tshift\n",
]

_read_cached_models = cache(read_models)


@cache
def _get_service():
    return Service(None)


@cache
def _get_engine():
    return _get_service().engine.with_names(**NAMES)


def fuzz_bundle(data):
    """Add a valid prefix and checksum to `data`, since no mutation would pass those checks."""
    body = PREFIX + data
    with suppress(BundleError):
        parsed = parse_bundle(memoryview(body + hashlib.sha256(body).digest()), Path("fuzzed"))
        json.dumps(parsed.manifest)
        assert {name: len(section) for name, section in parsed.sections.items()} == parsed.manifest["sections"]
        for name in parsed.sections:
            parsed.sections.tables(name.removesuffix(".msgpack"))
    with suppress(BundleError):  # a single section, whose length is then unconstrained
        Sections({"alone.msgpack": memoryview(data)}).tables("alone")


def fuzz_requests(data):
    framer, middle = Framer(), len(data) // 2
    with closing(Session(_get_service())) as session, suppress(InputError):
        for chunk in (data[:middle], data[middle:]):
            framer.feed(chunk)
            while message := framer.pop_message():
                if response := session.handle_request(Request(request_id := read_request_id(message), message)):
                    _, response_id, error, _ = msgpack.unpackb(response)
                    assert response_id == request_id
                    assert error is None or error["type"] == "InputError", error


def fuzz_adapters(data):
    for recogniser in asr.ADAPTERS:
        with suppress(InputError):
            hypotheses = asr.adapt(recogniser, data)
            json.dumps([hypotheses, hypotheses.no_speech_probability], allow_nan=False)
            assert len(dict(hypotheses)) == len(hypotheses)


def fuzz_slots(data):
    """Read `data` as a template, then one hypothesis per line."""
    template, *hypotheses = data.decode(errors="replace").split("\n")
    with suppress(InputError):
        _check_slots(_get_engine().rerank(hypotheses, [template], min_confidence=0))
    with suppress(InputError):
        _check_slots(_get_engine().complete(template, [None] * len(SLOT.findall(template)), hypotheses))


def _check_slots(result):
    for suggestion in result.suggestions:
        assert (suggestion.text is None) == (None in suggestion.slots)
        assert not SLOT.search(suggestion.prompt)
        assert 0 <= suggestion.confidence <= 1


def fuzz_refiner(data):
    message = data.decode(errors="replace")
    for spoken in (False, True):
        _get_engine().refine(message, spoken).encode()
    assert bool(_get_engine().refine(message).strip()) == bool(message.strip())


def fuzz_dialogue(data):
    """Read `data` as a packed state, which is given a valid checksum, an empty line, then one turn per line."""
    packed, _, speech = data.partition(_STATE_TERMINATOR)
    body = _get_engine().start_dialogue().state[0] + base64.b64encode(packed).decode()  # the version comes first
    state = f"{body}{crc32(body.encode()):08x}"
    with suppress(InputError):
        for line in speech.decode(errors="replace").split("\n"):
            turn = _get_engine().advance_dialogue(state, line.split("|") if line else [])
            assert all(offer in turn.prompt for offer in turn.offers) or turn.offers == _get_offers(state)
            assert (turn.confirmed_text is not None) == (turn.phase == "confirmed")
            assert turn.confirmed_text is None or (turn.confirmed_text,) == _get_offers(state)
            if (state := turn.state) is None:
                break
            try:
                assert _get_offers(state) == turn.offers
            except InputError as error:
                raise AssertionError("decode_state rejects a state that the engine returned") from error


def _get_offers(state):
    return tuple(offer.text for offer in decode_state(state).offers)


def _build_dialogue_seeds():
    """Yield the state before each turn of _DIALOGUES, with the remaining turns."""
    for lines in _DIALOGUES:
        turn = _get_engine().start_dialogue("r u coming?", sender="Sam", dialogue_id=7, prompts={"wait": "OK."}, n=2)
        for index, line in enumerate(lines):
            if turn.state:
                yield base64.b64decode(turn.state[1:-8]) + _STATE_TERMINATOR + "\n".join(lines[index:]).encode()
                turn = _get_engine().advance_dialogue(turn.state, line.split("|") if line else [])


def fuzz_lists(data):
    """Read `data` as a table of slot lists. They must survive a bundle and `--grouped`, and be searchable."""
    try:
        lists = _load_lists(data)
    except InputError:
        return
    models = ModelLoader(slot_lists.replace_slot_lists(_read_cached_models(), lists))
    assert slot_lists.read_slot_lists(models.sections) == lists
    table = encode_table(Path("slots.csv"), slot_lists.LIST_COLUMNS, slot_lists.iter_list_rows(lists))
    assert _load_lists(table) == lists
    texts = [values[0].text for values in lists.values()][:3]
    if hypotheses := parse_hypotheses(texts, models.lexicon, models.repairer):
        assert len(models.value_lists.build_lattices(hypotheses)) == len(hypotheses)


def _load_lists(table):
    with TemporaryDirectory() as directory, patch.object(slot_lists, "read_models", _read_cached_models):
        path = Path(directory, "slots.csv")
        path.write_bytes(table)
        return slot_lists.load_slot_lists(path, Problems(path))


PARSERS = {
    "bundle": fuzz_bundle,
    "requests": fuzz_requests,
    "adapters": fuzz_adapters,
    "slots": fuzz_slots,
    "refiner": fuzz_refiner,
    "dialogue": fuzz_dialogue,
    "lists": fuzz_lists,
}


def build_seeds():
    """Return valid inputs for each target, from which mutation starts."""
    sampler = Sampler(read_bundle().sections)
    table = pack_tables({"size": 1, "keys": np.arange(3, dtype=np.uint32), "rows": np.ones((2, 2), np.float16)})
    manifest = {"language": "en", "release": "1", "features": FEATURE_VERSION, "sections": {"a.msgpack": len(table)}}
    calls = [(method, params) for method in METHODS for params in sampler.generate_calls(method, 1)]
    calls += [("suggest", {"recogniser": name, "payload": payload}) for name, payload in _PAYLOADS.items()]
    calls += [("info", {}), ("suggest", {"hypotheses": [["hi", -1.5], {"text": "high"}], "n": 2, "min_confidence": 0})]
    return {
        "bundle": [pack_header(manifest, PREFIX).removeprefix(PREFIX) + table, table],
        "requests": [msgpack.packb([0, 1, method, [params]]) for method, params in calls],
        "adapters": [b"utt-1 on my way\nutt-2 on", *(json.dumps(payload).encode() for payload in _PAYLOADS.values())],
        "slots": [lines.encode() for lines in _SLOT_LINES],
        "refiner": [params["text"].encode() for params in sampler.generate_calls("refine", 30)],
        "dialogue": [*_build_dialogue_seeds()],
        "lists": [table.encode() for table in _SLOT_TABLES],
    }
