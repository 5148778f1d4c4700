"""A single interface to dashreply, in this process or over the socket."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from dashreply import Engine
from dashreply.serving.client import Client

Call = Callable[..., Any]  # takes a method name and keyword arguments, and returns the result as plain data


class _InProcessClient:
    """Returns results in the same shapes as the socket."""

    def __init__(self, bundle_path: str | None) -> None:
        self._engine = Engine.load(bundle_path)

    def call(self, method: str, **params: Any) -> Any:
        result = getattr(self._engine, method)(**params)
        if method == "with_names":
            self._engine = result
            return None
        return asdict(result)


@contextmanager
def open_transport(socket_path: str | None = None, bundle_path: str | None = None) -> Iterator[Call]:
    if socket_path is None:
        yield _InProcessClient(bundle_path).call
    else:
        with Client(socket_path) as client:
            yield client.call
