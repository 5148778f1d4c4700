"""The method table and the request parser, shared by the `dashreply` command and the socket."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dashreply import asr
from dashreply.engine import Engine
from dashreply.errors import InputError


class Method(NamedTuple):
    function: Callable[..., Any]  # takes an Engine, then the parameters as keywords
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    result_key: str | None = None  # every response is an object, so a string or a list is stored under this key

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.required + self.optional


# A name listed here is a socket argument and an `--input` key. An option of cli.py with that `dest` sets it too.
_RANKING_KEYWORDS = ("n", "min_confidence", "no_speech_probability", "allow_dictation")
METHODS = {
    "suggest": Method(Engine.suggest, ("hypotheses",), _RANKING_KEYWORDS),
    "rerank": Method(Engine.rerank, ("hypotheses", "candidates"), _RANKING_KEYWORDS),
    "collapse": Method(Engine.collapse, ("texts",), result_key="groups"),
    "compare": Method(Engine.compare, ("a", "b")),
    "complete": Method(Engine.complete, ("template", "slots", "hypotheses"), ("allow_dictation",)),
    "pick": Method(Engine.pick, ("hypotheses", "offered")),
    "start_dialogue": Method(
        Engine.start_dialogue, optional=("incoming_message", "sender", "dialogue_id", "prompts", *_RANKING_KEYWORDS)
    ),
    "advance_dialogue": Method(
        Engine.advance_dialogue,
        ("state",),
        ("hypotheses", "action", "index", "candidates", "prompt_interrupted", *_RANKING_KEYWORDS),
    ),
    "refine": Method(Engine.refine, ("text",), ("spoken",), result_key="text"),
    "with_names": Method(Engine.with_names, optional=("contacts", "places")),
    "info": Method(Engine.info),
}
_MAX_QUOTED_NAME_LENGTH = 32


class Call(NamedTuple):
    """A request whose method and argument names are valid. The engine validates the values."""

    method: Method
    arguments: Mapping[str, Any]

    def execute(self, engine: Engine) -> Any:
        """Return `engine`'s result, wrapped in a dict if the method has a `result_key`."""
        result = self.method.function(engine, **self.arguments)
        return {self.method.result_key: result} if self.method.result_key else result


class LocalClient:
    """The interface of `Client`, on an engine in this process. Results are not converted to plain data."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def call(self, method_name: str, /, **fields: Any) -> Any:
        result = parse_request(method_name, fields).execute(self._engine)
        if method_name == "with_names":
            self._engine, result = result, None
        return result


def parse_request(method_name: str, fields: Mapping[str, Any]) -> Call:
    """Return the call of `method_name` with `fields`, in which `recogniser` and `payload` may replace `hypotheses`."""
    if (method := METHODS.get(method_name)) is None:
        raise InputError(f"unknown method{_quote_name(method_name)}; the methods are {', '.join(METHODS)}")
    arguments, parameters = dict(fields), method.parameters
    if "hypotheses" in parameters and ("recogniser" in arguments or "payload" in arguments):
        if "hypotheses" in arguments or "recogniser" not in arguments or "payload" not in arguments:
            raise InputError("give either hypotheses, or both recogniser and payload")
        arguments["hypotheses"] = asr.adapt(arguments.pop("recogniser"), arguments.pop("payload"))
    for name in arguments:
        if name not in parameters:
            accepted = ", ".join(parameters) or "none"
            raise InputError(f"unknown argument{_quote_name(name)}; {method_name} takes {accepted}")
    for name in method.required:
        if name not in arguments:
            raise InputError(f'{method_name} requires the key "{name}"')
    return Call(method, arguments)


def select_arguments(method_name: str, record: object) -> dict[str, Any]:
    """Return the items of `record` that are parameters of `method_name`. An input file may have other keys too."""
    if not isinstance(record, dict):
        raise InputError(f"expected a JSON object, not {type(record).__name__}")
    return {name: record[name] for name in METHODS[method_name].parameters if name in record}


def _quote_name(name: str) -> str:
    """Return `name` for an error message only if it is an identifier, since any other string may be message text."""
    return f" {name}" if len(name) <= _MAX_QUOTED_NAME_LENGTH and name.isidentifier() else ""
