"""Custom slots: accuracy on real coffee orders, and how the time of a call depends on the lists."""

from collections.abc import Iterator
from random import Random

from dashreply import Engine, Result
from dashreply.text.tokeniser import SLOT
from dashreply_export.formats.writing import read_models
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training.benchmark import workloads
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.tables import Measurement, Table, at_least, at_most, build_target_table
from dashreply_training.benchmark.timing import TimedFunction, compute_time_ratio, time_functions
from dashreply_training.evaluation.metrics import Row
from dashreply_training.replies import CORPUS_DIRECTORY

_LIST_SIZES = (10_000, 100)
_LIST_TEMPLATES = ("I'm at <site>.", "I'm leaving <site> now.", "I'll be at <site> in <d> minutes.", "Call me.")
_LIST_QUERY_COUNT = 300


def run_benchmark(context: Context) -> Iterator[Table]:
    yield build_target_table("Custom slots", [*_measure_orders(context), *_measure_list_sizes(context)], "from")


def score_values(queries: list[Row], results: list[Result]) -> dict[str, float | None]:
    """Return percentages of `results`. One is right if its first reply has every labelled value of its query."""
    outcomes = []
    for query, result in zip(queries, results, strict=True):
        first = next(iter(result.suggestions), None)
        values = dict(zip([marker[1:-1] for marker in SLOT.findall(first.template)], first.slots)) if first else {}
        outcomes.append((query["values"].items() <= values.items(), result.status == "sure"))
    flags = {
        "values": [is_right for is_right, _ in outcomes],
        "sure": [is_sure for _, is_sure in outcomes],
        "sure_right": [is_right for is_right, is_sure in outcomes if is_sure],
    }
    return {name: round(100 * sum(values) / len(values), 1) if values else None for name, values in flags.items()}


def build_site_names(count: int) -> list[str]:
    """Return `count` distinct values, each a name and a place of the corpus. A longer list extends a shorter one."""
    names, places = ((CORPUS_DIRECTORY / file).read_text("utf-8").splitlines() for file in ("names.txt", "places.txt"))
    nouns = sorted({place.split()[-1].lower() for place in places})
    sites = sorted(
        {f"{name} {noun}" for name in names if name.istitle() and name.isalpha() for noun in nouns if noun.isalpha()}
    )
    Random(0).shuffle(sites)
    return sites[:count]


def _measure_orders(context: Context) -> Iterator[Measurement]:
    data = context.data
    templates, values = data.load_optional_table("orders/templates"), data.load_optional_table("orders/slots")
    if not (queries := data.load_optional_queries("orders/whisper")):
        return
    engine = Engine.load(context.export_bundle(templates, grouped=True, slot_values=values).path)
    scores = score_values(queries, [engine.suggest(query["hypotheses"]) for query in queries])
    for metric, bound in (("values", 96), ("sure", 60), ("sure_right", 99)):
        yield Measurement("orders", metric, scores[metric], at_least(bound))
    replies_engine = context.load_engine(data.templates, grouped=True)
    pairs = zip(queries[: context.max_calls], workloads.build_suggest_requests(context))
    functions = {"orders": _build_function(engine, "orders"), "replies": _build_function(replies_engine, "replies")}
    timings = time_functions("orders", functions, [{"orders": order, "replies": reply} for order, reply in pairs])
    ratio, note = compute_time_ratio(timings, "orders", "replies")
    yield Measurement("orders", "suggest, times that on the replies", ratio, at_most(3), note)


def _measure_list_sizes(context: Context) -> Iterator[Measurement]:
    sites, rng = build_site_names(max(_LIST_SIZES)), Random(0)
    templates = [{"text": text, "group": f"g{index}"} for index, text in enumerate(_LIST_TEMPLATES)]
    simulator, queries = AsrErrorSimulator(read_models()), list[Row]()
    for _ in range(min(_LIST_QUERY_COUNT, context.max_calls)):
        site = rng.choice(sites[: min(_LIST_SIZES)])
        transcript = rng.choice(_LIST_TEMPLATES[:-1]).replace("<site>", site).replace("<d>", "ten")
        queries.append({"hypotheses": simulator.simulate_nbest(transcript, 0.15, rng), "values": {"site": site}})
    functions = {}
    for size in _LIST_SIZES:
        values = [{"slot": "site", "value": site} for site in sites[:size]]
        engine = Engine.load(context.export_bundle(templates, grouped=True, slot_values=values).path)
        functions[name := f"{len(values):,} values"] = _build_function(engine, "query")
        scores = score_values(queries, [engine.suggest(query["hypotheses"]) for query in queries])
        yield from (Measurement(name, metric, score, note="simulated errors") for metric, score in scores.items())
    large_name, small_name = functions
    timings = time_functions("lists", functions, [{"query": query} for query in queries])
    ratio, note = compute_time_ratio(timings, large_name, small_name)
    yield Measurement(large_name, f"suggest, times that at {small_name}", ratio, at_most(3), note)


def _build_function(engine: Engine, key: str) -> TimedFunction:
    return TimedFunction(lambda request: engine.suggest(request[key]["hypotheses"]))
