"""Fuzzes one parser with atheris: run.py PARSER CORPUS_DIRECTORY [libFuzzer's options]. `make fuzz` runs them all."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dashreply", "dashreply_export"]):
    import parsers

name, corpus_directory, *options = sys.argv[1:]
Path(corpus_directory).mkdir(parents=True, exist_ok=True)
for index, seed in enumerate(parsers.build_seeds()[name]):
    Path(corpus_directory, f"seed-{index}").write_bytes(seed)
parsers.FINDINGS.mkdir(exist_ok=True)
defaults = [f"-artifact_prefix={parsers.FINDINGS / name}-", "-timeout=10", "-rss_limit_mb=512", "-verbosity=0"]
atheris.Setup([sys.argv[0], corpus_directory, *defaults, "-print_final_stats=1", *options], parsers.PARSERS[name])
atheris.Fuzz()
