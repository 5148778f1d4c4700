"""The `refiner` subcommand, which fits a refiner, and `phases`, which measures each of its phases."""

from argparse import Namespace
from pathlib import Path

from dashreply.errors import InputError
from dashreply.io.command import Parser
from dashreply_export.formats.outputs import check_output_directory
from dashreply_training.commands import add_fitting_options


def add_jobs(parser: Parser) -> None:
    refiner = parser.add_job(
        "refiner",
        _fit_refiner,
        "fit a refiner for any language, from pairs of messages, clean text, or both",
        "dashreply-train refiner --pairs pairs.tsv --text clean.txt --language nl --out models",
    )
    _add_training_options(refiner)
    refiner.add_argument(
        "--language", default="en", metavar="TAG", help="such as ko or de; only en has built-in data (default: en)"
    )
    add_fitting_options(refiner)
    phases = parser.add_job(
        "phases",
        _measure_phases,
        "measure each phase of a refiner, beside a translation baseline trained on --pairs and --text",
        "dashreply-train phases test.tsv --models models --pairs pairs.tsv",
    )
    phases.add_argument("test", type=Path, metavar="TEST", help="a table with the columns raw and clean")
    source = phases.add_mutually_exclusive_group()
    source.add_argument("--models", type=Path, metavar="DIR", help="the refiner's model directory (default: built in)")
    source.add_argument("--bundle", type=Path, metavar="FILE", help="or its bundle")
    _add_training_options(phases)


def _add_training_options(command: Parser) -> None:
    command.add_argument("--pairs", type=Path, metavar="FILE", help="a table with the columns raw and clean")
    command.add_argument(
        "--text",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="clean text, one sentence per line",
    )


def _fit_refiner(options: Namespace) -> None:
    from dashreply_training.models.directory import save_models
    from dashreply_training.models.refinement.fitting import fit_refiner
    from dashreply_training.models.refinement.sources import load_language, read_pairs, read_sentences

    check_output_directory(options.out)
    pairs, sentences = read_pairs(options.pairs) if options.pairs else [], read_sentences(options.text)
    language = load_language(options.language, options.seed)
    if not (pairs or sentences or language.pairs):
        raise InputError(f"nothing is built in for the language {language.tag}; give --pairs or --text")
    save_models(options.out, fit_refiner(language, pairs, sentences, options.seed), overwrite=options.overwrite)
    print(
        f"{options.out}: a refiner for {language.tag}, from {len(pairs):,} pairs and {len(sentences):,} lines of text"
    )


def _measure_phases(options: Namespace) -> None:
    from dashreply.bundle.reader import read_bundle
    from dashreply_export.formats.writing import read_models
    from dashreply_training.models.refinement.phases import format_phase_table
    from dashreply_training.models.refinement.sources import read_pairs, read_sentences

    test_pairs = read_pairs(options.test)
    pairs, sentences = read_pairs(options.pairs) if options.pairs else [], read_sentences(options.text)
    sections = read_bundle(options.bundle).sections if options.bundle else read_models(options.models)
    print(format_phase_table(sections, test_pairs, pairs, sentences))
