"""The CPU time of each kind of dialogue turn, relative to `suggest`, in process and in the daemon."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from dashreply import Engine
from dashreply.diagnostics.child import ChildDaemon
from dashreply.serving.client import Client
from dashreply_export.formats.writing import read_models
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training.benchmark import workloads
from dashreply_training.benchmark.child_process import get_cpu_seconds
from dashreply_training.benchmark.context import SINGLE_THREAD_ENVIRONMENT, Context
from dashreply_training.benchmark.tables import Measurement, Table, at_most, build_target_table
from dashreply_training.benchmark.timing import TimedFunction, compute_time_ratio, time_functions
from dashreply_training.evaluation.metrics import Row
from dashreply_training.replies import CORPUS_DIRECTORY, read_rows

_BASELINE, _MAX_RATIO, _MAX_DIALOGUES = "suggest", 1.5, 1_000
_MESSAGES = ("where r u?", "r u coming 2nite?", "call me when u can", "wat time will u b home")
_EDITS = ("no make it fifteen", "add love you", "change it to tomorrow", "yes and i'll bring the wine")
_ERROR_RATE = 0.2


def run_benchmark(context: Context) -> Iterator[Table]:
    bundle_path = context.export_bundle(context.data.templates, grouped=True).path
    engine = Engine.load(bundle_path)
    dialogues = build_dialogues(
        engine, workloads.build_suggest_requests(context)[: min(context.max_calls, _MAX_DIALOGUES)]
    )
    measurements = _measure_turns(
        "in process", dialogues, lambda method, **arguments: getattr(engine, method)(**arguments), time.process_time
    )
    with (
        TemporaryDirectory() as directory,
        ChildDaemon(Path(directory), bundle_path, SINGLE_THREAD_ENVIRONMENT) as daemon,
        Client(daemon.socket) as client,
    ):
        measurements += _measure_turns("socket", dialogues, client.call, partial(get_cpu_seconds, daemon.process.pid))
    yield build_target_table("CPU time of a dialogue turn, as a multiple of `suggest`", measurements, "from")


def build_dialogues(engine: Engine, requests: list[Row]) -> list[Row]:
    """Return for each of `requests` the method and the arguments of `suggest` and of each kind of turn."""
    simulator, rng, dialogues = AsrErrorSimulator(read_models()), Random(0), []
    answers = [row["text"] for row in read_rows(CORPUS_DIRECTORY / "second_turns.tsv")]
    for request, other_request in zip(requests, reversed(requests)):
        start: Row = {"incoming_message": rng.choice(_MESSAGES), "sender": "Sam"}
        reply = {"state": engine.start_dialogue(**start).state, **request}
        if not (offered := engine.advance_dialogue(**reply)).offers:
            continue
        speech = {
            "answer to an offer": simulator.simulate_nbest(rng.choice(answers), _ERROR_RATE, rng),
            "edit": simulator.simulate_nbest(rng.choice(_EDITS), _ERROR_RATE, rng),
            "new reply to an offer": other_request["hypotheses"],
        }
        calls = {
            _BASELINE: (_BASELINE, request),
            "start": ("start_dialogue", start),
            "reply": ("advance_dialogue", reply),
        }
        for kind, hypotheses in speech.items():
            calls[kind] = "advance_dialogue", {"state": offered.state, "hypotheses": hypotheses}
        dialogues.append(calls)
    return dialogues


def _measure_turns(
    title: str, dialogues: list[Row], call_method: Callable[..., object], clock: Callable[[], float]
) -> list[Measurement]:
    def run_call(kind: str, dialogue: Row) -> object:
        method, arguments = dialogue[kind]
        return call_method(method, **arguments)

    timings = time_functions(
        title, {kind: TimedFunction(partial(run_call, kind), clock) for kind in dialogues[0]}, dialogues
    )
    ratios = {kind: compute_time_ratio(timings, kind, _BASELINE) for kind in timings if kind != _BASELINE}
    return [Measurement(title, kind, ratio, at_most(_MAX_RATIO), note) for kind, (ratio, note) in ratios.items()]
