"""Executes requests: the engine that all connections share, and each connection's name lists."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any

from dashreply import limits
from dashreply.engine import Engine
from dashreply.errors import BundleError, DashreplyError, InputError
from dashreply.serving import memory
from dashreply.serving.methods import parse_request
from dashreply.serving.protocol import Request, decode_request, encode_error, encode_result

log = logging.getLogger("dashreply.serving")

MAX_NAME_BYTES = 24 << 20  # for all connections together; the largest pair of lists takes nearly all of it
_BYTES_PER_NAME, _BYTES_PER_CHARACTER = 400, 8  # a name with its index
_RELEASE_THRESHOLD_BYTES = 1 << 20
# Only the worker thread runs these, so they never race with each other.
_STATEFUL_METHODS = ("with_names", "reload")
_SMOKE_TEST_CALLS: dict[str, dict[str, Any]] = {
    "info": {},
    "suggest": {"hypotheses": ["be there in ten minutes", "i am with sam"], "min_confidence": 0},
    "rerank": {"hypotheses": "see you at five", "candidates": ["See you at <time>.", "Feed the heron."]},
    "compare": {"a": "On my way.", "b": "I am coming."},
    "complete": {"template": "I am with <name>.", "slots": [None], "hypotheses": "sam"},
    "pick": {"hypotheses": "on my way", "offered": ["On my way.", "Call me."]},
    "refine": {"text": "lemme c", "spoken": True},
}


def load_tested_engine(bundle_path: str | None) -> Engine:
    """Return an engine that has executed each kind of call, which exposes a corrupt section."""
    engine = Engine.load(bundle_path)
    try:
        engine.load_models()
        named_engine = engine.with_names(["Sam"], ["Market Street"])
        for method_name, arguments in _SMOKE_TEST_CALLS.items():
            parse_request(method_name, arguments).execute(named_engine)
    except Exception as error:  # inconsistent sections can raise any exception
        cause = error if isinstance(error, DashreplyError) else f"its models fail ({type(error).__name__})"
        raise BundleError(f"{bundle_path or 'the built-in bundle'}: {cause}") from error
    return engine


class Service:
    """The state that all connections share."""

    def __init__(self, bundle_path: str | None, fallback_path: str | None = None) -> None:
        self._bundle_path = bundle_path
        self.sessions: set[Session] = set()
        try:
            self.engine = load_tested_engine(bundle_path)
        except BundleError as error:
            if fallback_path is None:
                raise
            log.error("starting on the fallback bundle, because the bundle did not load: %s", error)
            self.engine = load_tested_engine(fallback_path)

    def reload_bundle(self) -> str | None:
        """Replace the engine with a tested one from the bundle's path. Return the cause of a failure, or None."""
        cause = None
        try:
            self.engine = load_tested_engine(self._bundle_path)
            for session in self.sessions.copy():
                session.rebuild_engine()
        except Exception as error:  # such as MemoryError
            cause = str(error) if isinstance(error, DashreplyError) else type(error).__name__
        memory.release_memory()
        if cause:
            log.error("reload failed, so the old bundle keeps serving: %s", cause)
        else:
            log.info("reloaded %s", self.describe_bundle())
        return cause

    def describe_bundle(self) -> str:
        return "{path} (sha256 {sha256})".format_map(self.engine.info())


class Session:
    """Executes one connection's requests, with the contacts and places that it has set."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._name_lists: Mapping[str, Any] = {}
        self._named_engine: Engine | None = None
        self.name_bytes = 0
        service.sessions.add(self)

    def close(self) -> None:
        self._service.sessions.discard(self)

    def rebuild_engine(self) -> None:
        """Apply the name lists to the service's current engine."""
        if self._name_lists:
            self._index_names()

    def handle_request(self, request: Request, *, in_worker: bool = True) -> bytes | None:
        """Return the encoded response to `request`, or None if it needs the worker thread and `in_worker` is false."""
        try:
            method_name, fields = decode_request(request.message)
            if method_name in _STATEFUL_METHODS:
                return encode_result(request.id, self._update_state(method_name, fields)) if in_worker else None
            engine = self._named_engine if self._name_lists else self._service.engine
            if engine is None and not in_worker:  # its names are being indexed
                return None
            return encode_result(request.id, parse_request(method_name, fields).execute(engine or self._index_names()))
        except DashreplyError as error:
            return encode_error(request.id, error)
        except Exception as error:  # a request must not end the daemon; the exception's message may quote user text
            frame, error_name = traceback.extract_tb(error.__traceback__)[-1], type(error).__name__
            log.error("a request failed with %s at %s:%s", error_name, frame.filename, frame.lineno)
            return encode_error(request.id, DashreplyError(f"internal error ({error_name}); see the log"))

    def _update_state(self, method_name: str, fields: dict[str, Any]) -> object:
        if method_name == "with_names":
            self._set_names(parse_request(method_name, fields).arguments)
            return None
        # `reload` is a method of the daemon, so it is not in the engine's table.
        if fields:
            raise InputError("reload takes no arguments; it loads the path given to --bundle")
        if cause := self._service.reload_bundle():
            raise BundleError(f"reload failed, so the old bundle keeps serving: {cause}")
        return self._service.engine.info()

    def _set_names(self, name_lists: Mapping[str, Any]) -> None:
        names = [
            limits.check_text(name, f"one of the {kind}", limits.NAME_LENGTH)
            for kind, items in name_lists.items()
            for name in limits.check_list(items, kind, limits.NAMES)
        ]
        size = _BYTES_PER_NAME * len(names) + _BYTES_PER_CHARACTER * sum(map(len, names))
        if size + sum(other.name_bytes for other in self._service.sessions - {self}) > MAX_NAME_BYTES:
            raise InputError(f"the names of all connections would exceed the limit of {MAX_NAME_BYTES >> 20} MiB")
        self._name_lists, self._named_engine, self.name_bytes = name_lists, None, size
        self.rebuild_engine()

    def _index_names(self) -> Engine:
        """Return a new engine with the name lists. The previous one serves meanwhile, unless both would not fit."""
        if self.name_bytes > MAX_NAME_BYTES // 2:
            self._named_engine = None
        if is_large := self.name_bytes > _RELEASE_THRESHOLD_BYTES:
            memory.release_memory()  # replaced lists would otherwise stay until the next full collection
        self._named_engine = engine = self._service.engine.with_names(**self._name_lists)
        if is_large:
            memory.release_memory()
        return engine
