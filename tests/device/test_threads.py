import random
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from dashreply import Engine
from dashreply.bundle.reader import read_bundle
from dashreply.diagnostics.commands import METHODS
from dashreply.diagnostics.samples import NAMES, Sampler

THREADS = 8


def test_concurrent_calls_match_single_threaded_results():
    sampler = Sampler(read_bundle().sections)
    calls = [
        (method, params) for method in METHODS if method != "with_names" for params in sampler.generate_calls(method, 8)
    ]
    # The shared engine is new, so that the threads also race to build its stages and fill its caches.
    reference, shared = (Engine.load().with_names(**NAMES) for _ in range(2))
    expected = {index: getattr(reference, method)(**params) for index, (method, params) in enumerate(calls)}
    barrier = Barrier(THREADS)

    def run_calls(seed):
        order = random.Random(seed).sample([*enumerate(calls)], len(calls))
        barrier.wait()
        return {index: getattr(shared, method)(**params) for index, (method, params) in order}

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            assert [*pool.map(run_calls, range(THREADS))] == [expected] * THREADS
    finally:
        sys.setswitchinterval(interval)
