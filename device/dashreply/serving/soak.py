"""A soak test of the real daemon, with reloads and misbehaving clients: `python -m dashreply.serving.soak`."""

import json
import socket
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgpack

from dashreply.bundle.reader import Bundle, read_bundle
from dashreply.diagnostics.child import ChildDaemon, exit_on_sigterm
from dashreply.diagnostics.samples import NAMES, Params, Sampler
from dashreply.engine import Engine
from dashreply.errors import DashreplyError, InputError
from dashreply.io.command import Parser, run_command
from dashreply.io.formatting import format_json, format_text
from dashreply.serving.client import Client, SocketError
from dashreply.serving.methods import parse_request
from dashreply.serving.protocol import MAX_REQUEST_BYTES, REQUEST

CLIENT_COUNT = 8
MAX_GROWTH_MIB = 3.0
_METHOD_PERCENTAGES = {"suggest": 50, "pick": 15, "refine": 15, "complete": 8, "compare": 6, "rerank": 3, "collapse": 2}
_MAX_DISTINCT_CALLS, _REQUESTS_PER_ROUND, _MIN_ROUNDS = 5_000, 2_000, 8
_CORRUPT_RELOAD_INTERVAL = 4
_CANARY_TEXT = "the heron has the spare key"


class ExpectedCall(NamedTuple):
    method_name: str
    params: Params
    expected: Any  # the in-process result, or the message of its InputError


def main(arguments: Sequence[str] | None = None) -> int:
    name = "python -m dashreply.serving.soak"
    summary = "Exits 1 if a response is wrong or missing, memory grows, or message text reaches the log."
    parser = Parser(prog=name, description=summary, example=f"{name} --requests 20000")
    parser.add_argument("--requests", type=int, default=200_000, metavar="N", help="default: 200000")
    parser.add_bundle_option()
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(job=_run_soak)
    return run_command(parser, arguments)


def _run_soak(options: Namespace) -> int:
    if options.requests < CLIENT_COUNT * _MIN_ROUNDS:
        raise InputError(f"--requests must be at least {CLIENT_COUNT * _MIN_ROUNDS}")
    bundle = read_bundle(options.bundle)
    with exit_on_sigterm(), TemporaryDirectory(prefix="dashreply-") as directory:
        report = SoakTest(Path(directory), bundle, options.requests).run()
    print((format_json if options.json else format_text)(report))
    failures = (report[name] for name in ("failed", "wrong_reloads", "texts_in_log", "exit_status"))
    return int(any(failures) or report["growth_mib"] > MAX_GROWTH_MIB)


class SoakTest:
    """Runs in rounds. In each, the clients send their requests concurrently with a reload and misbehaving clients."""

    def __init__(self, directory: Path, bundle: Bundle, request_count: int) -> None:
        self._directory, self._served_path, self._request_count = directory, directory / "served.bundle", request_count
        self._bundle_bytes = bundle.path.read_bytes()
        self._calls = _generate_calls(bundle, min(request_count, _MAX_DISTINCT_CALLS))
        self._round_count = max(request_count // _REQUESTS_PER_ROUND, _MIN_ROUNDS)
        self._counts = Counter(requests=0, failed=0, reloads=0, wrong_reloads=0, misbehaving_clients=0)

    def run(self) -> dict[str, Any]:
        self._served_path.write_bytes(self._bundle_bytes)
        with ChildDaemon(self._directory, self._served_path) as daemon:
            resident_mib = [*self._run_rounds(daemon)]
            peak_mib = daemon.get_resident_mib(peak=True)
        quarter, log = self._round_count // 4, daemon.read_log()
        early_mib = median(resident_mib[quarter : 2 * quarter])  # the first quarter is the warm-up
        late_mib = median(resident_mib[-quarter:])
        texts = {text for call in self._calls for text in _iter_texts(call.params) if " " in text.strip()}
        return {
            **self._counts,
            "early_mib": round(early_mib, 1),
            "late_mib": round(late_mib, 1),
            "growth_mib": round(late_mib - early_mib, 1),
            "peak_mib": round(peak_mib, 1),
            "texts_in_log": sum(text in log for text in texts),
            "exit_status": daemon.process.returncode,
        }

    def _run_rounds(self, daemon: ChildDaemon) -> Iterator[float]:
        """Yield the daemon's resident size after each round."""
        clients, random = [Client(daemon.socket) for _ in range(CLIENT_COUNT)], Random(0)
        for client in clients:
            client.call("with_names", **NAMES)  # only once, so the results show that the names survive each reload
        with ThreadPoolExecutor(CLIENT_COUNT) as executor:
            for index in range(self._round_count):
                count = self._request_count * (index + 1) // self._round_count - self._counts["requests"]
                calls = random.choices(self._calls, k=count)
                batches = [calls[start::CLIENT_COUNT] for start in range(CLIENT_COUNT)]
                failure_counts = executor.map(_count_failures, clients, batches)
                misbehaving = [_send_raw_stream(daemon.socket, data) for data in _generate_invalid_streams(random)]
                self._reload_bundle(daemon, is_corrupt=index % _CORRUPT_RELOAD_INTERVAL == 1)
                self._counts.update(requests=count, failed=sum(failure_counts), misbehaving_clients=len(misbehaving))
                for connection in misbehaving:
                    connection.close()
                yield daemon.get_resident_mib()
                if sys.stderr.isatty():
                    print(f"{self._counts['requests']:,} of {self._request_count:,}", end="\r", file=sys.stderr)
        for client in clients:
            client.close()

    def _reload_bundle(self, daemon: ChildDaemon, is_corrupt: bool) -> None:
        self._served_path.write_bytes(self._bundle_bytes[:-1] if is_corrupt else self._bundle_bytes)
        has_failed = "reload failed" in daemon.reload_bundle()
        self._counts.update(reloads=1, wrong_reloads=int(has_failed != is_corrupt))


def _generate_calls(bundle: Bundle, count: int) -> list[ExpectedCall]:
    engine, sampler = Engine(bundle).with_names(**NAMES), Sampler(bundle.sections)
    requests = [
        (method_name, params)
        for method_name, percentage in _METHOD_PERCENTAGES.items()
        for params in sampler.generate_calls(method_name, count * percentage // 100)
    ]
    requests += [("suggest", {"hypotheses": _CANARY_TEXT, "n": 0})] * (count - len(requests))
    calls = []
    for method_name, params in requests:
        try:
            expected = json.loads(format_json(parse_request(method_name, params).execute(engine)))
        except InputError as error:
            expected = str(error)
        calls.append(ExpectedCall(method_name, params, expected))
    return calls


def _count_failures(client: Client, calls: Sequence[ExpectedCall]) -> int:
    return sum(_execute_call(client, call) != call.expected for call in calls)


def _execute_call(client: Client, call: ExpectedCall) -> object:
    try:
        return client.call(call.method_name, **call.params)
    except SocketError:
        return None
    except DashreplyError as error:
        return str(error)


def _generate_invalid_streams(random: Random) -> list[bytes]:
    def pack_request(**params: object) -> bytes:
        packed: bytes = msgpack.packb([REQUEST, 1, "refine", [params]])
        return packed

    valid_request = pack_request(text=_CANARY_TEXT)
    return [
        b"",
        valid_request[:-3],
        valid_request * 50,  # whose responses are never read
        pack_request(text=_CANARY_TEXT * (MAX_REQUEST_BYTES // len(_CANARY_TEXT) + 1)),
        pack_request(text=[[[]] * 1_000] * 1_000),
        _CANARY_TEXT.encode(),
        random.randbytes(4096),
    ]


def _send_raw_stream(path: Path, data: bytes) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    with suppress(ConnectionError):  # the daemon may close the connection
        connection.sendall(data)
    return connection


def _iter_texts(params: Params) -> Iterator[str]:
    for value in params.values():
        yield from (text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str))


if __name__ == "__main__":
    sys.exit(main())
