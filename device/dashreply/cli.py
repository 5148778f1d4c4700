"""The `dashreply` command."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, get_args

from dashreply import asr, limits
from dashreply.diagnostics import commands as diagnostic_commands
from dashreply.engine import Engine
from dashreply.errors import InputError
from dashreply.io import files
from dashreply.io.command import Job, Parser, run_command
from dashreply.io.formatting import format_json, format_text
from dashreply.results import Action
from dashreply.serving.methods import parse_request, select_arguments

type Records = Iterable[tuple[int, Any]]  # each request's row number and value
_COMMAND_LINE_ROW = 0
_RELOAD_TIMEOUT_SECONDS = 80  # less than systemd's default timeout for ExecReload


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="dashreply", description="Turns what a driver said into replies.", example='dashreply suggest "on my way"'
    )

    suggest = _add_command(parser, "suggest", _run_suggest, "find the intended replies", '"be there in tin minutes"')
    _add_ranking_options(suggest, "JSON Lines, each with `hypotheses`")

    example = '"on my weigh" -c "On my way." -c "Call me."'
    rerank = _add_command(parser, "rerank", _run_rerank, "rank your own candidates", example)
    _add_ranking_options(rerank, "JSON Lines, each with `hypotheses` and `candidates`")
    rerank.add_argument(
        "-c", "--candidate", dest="candidates", action="append", metavar="TEXT", help="a reply to rank; repeatable"
    )

    example = '"On my way." "Call me." "I\'m on my way!"'
    collapse = _add_command(parser, "collapse", _run_collapse, "group texts by meaning", example)
    _add_input_options(collapse, "TEXT", "JSON Lines, each with `texts`")

    example = '"I can come." "I can\'t come."'
    compare = _add_command(parser, "compare", _run_compare, "test whether two texts are paraphrases", example)
    _add_input_options(compare, "TEXT", "a tab-separated table with the columns `a` and `b`")

    refine = _add_command(parser, "refine", _run_refine, "normalise texting spelling", '"lemme c"')
    _add_input_options(refine, "TEXT", "one message per line")
    refine.add_argument("--spoken", action="store_true", help="also rewrite the text for a speech synthesiser")

    _add_dialogue_commands(parser)

    summary = "serve msgpack-rpc calls on a Unix socket; SIGHUP reloads the bundle"
    serve = parser.add_job("serve", _run_serve, summary, "dashreply serve --socket /run/dashreply/socket")
    serve.add_argument("--socket", required=True, type=Path, metavar="PATH", help="only this user can connect to it")
    serve.add_bundle_option()
    serve.add_argument("--fallback-bundle", metavar="FILE", help="start on this bundle if --bundle does not load")

    summary = "make a running daemon reload its bundle; exit 2 if the bundle does not load"
    reload = parser.add_job("reload", _run_reload, summary, "dashreply reload --socket /run/dashreply/socket")
    reload.add_argument("--socket", required=True, type=Path, metavar="PATH", help="the daemon's socket")

    diagnostic_commands.add_jobs(parser)
    _add_command(parser, "info", _run_info, "describe a bundle", "--bundle replies.bundle")
    return run_command(parser, arguments)


def _add_command(parser: Parser, name: str, job: Job, summary: str, example: str) -> Parser:
    command = parser.add_job(name, job, summary, f"dashreply {name} {example}")
    command.add_bundle_option()
    command.add_argument("--json", action="store_true", help="print one JSON object per line")
    command.set_defaults(method_name=name.replace("-", "_"), recogniser=None)
    return command


def _add_dialogue_commands(parser: Parser) -> None:
    example = '"r u coming?" --sender Sam'
    start = _add_command(
        parser, "start-dialogue", _run_start_dialogue, "read a message out, and ask for a reply", example
    )
    _add_input_options(start, "TEXT", "JSON Lines, each with `incoming_message`")
    start.add_argument("--sender", metavar="NAME", help="who sent the message")

    example = '--state "$state" "on my way"'
    advance = _add_command(parser, "advance-dialogue", _run_advance_dialogue, "take the driver's next turn", example)
    _add_ranking_options(advance, "JSON Lines, each with `state`, and `hypotheses` or `action`")
    advance.add_argument("--state", help="the state that the last turn printed")
    advance.add_argument("--action", choices=get_args(Action), help="a button, in place of hypotheses")
    advance.add_argument("--index", type=int, help="the offer for --action choice, from 0")


def _add_input_options(command: Parser, metavar: str, file_format: str) -> None:
    command.add_argument("operands", nargs="*", metavar=metavar)
    command.add_argument("--input", metavar="FILE", help=f"{file_format}; - is standard input")


def _add_ranking_options(command: Parser, file_format: str) -> None:
    _add_input_options(command, "HYPOTHESIS", file_format)
    command.add_argument(
        "--from",
        dest="recogniser",
        choices=asr.ADAPTERS,
        metavar="RECOGNISER",
        help=f"the input is this recogniser's native output: {', '.join(asr.ADAPTERS)}",
    )
    command.add_argument("-n", type=int, help="the maximum number of suggestions (default: 3)")
    command.add_argument(
        "--min-confidence", type=float, metavar="P", help="the no_match threshold (default: the bundle's)"
    )
    command.add_argument(
        "--no-dictation", dest="allow_dictation", action="store_const", const=False, help="allow only catalogue replies"
    )


def _run_suggest(options: Namespace) -> None:
    # Validated here, so that an invalid option is not attributed to the first input row.
    if options.n is not None:
        limits.check_count(options.n)
    limits.check_probability(options.min_confidence, "--min-confidence", 0)
    if not options.recogniser:
        _process_records(options, _read_json_records(options, {"hypotheses": options.operands}))
    elif _uses_input_file(options):
        _process_records(options, asr.read_payloads(options.recogniser, options.input))
    else:
        _process_records(options, [(_COMMAND_LINE_ROW, "\n".join(options.operands))])


def _run_rerank(options: Namespace) -> None:
    if not options.candidates and (options.operands or options.recogniser):
        raise InputError("give the replies to rank with --candidate")
    _run_suggest(options)


def _run_collapse(options: Namespace) -> None:
    _process_records(options, _read_json_records(options, {"texts": options.operands}))


def _run_compare(options: Namespace) -> None:
    pairs: Records = [(_COMMAND_LINE_ROW, options.operands)]
    if _uses_input_file(options):
        pairs = files.read_columns(options.input, "a", "b")
    elif len(options.operands) != 2:
        raise InputError(f"compare takes two texts, not {len(options.operands)}; put each in quotes")
    _process_records(options, ((row, {"a": a, "b": b}) for row, (a, b) in pairs))


def _run_refine(options: Namespace) -> None:
    messages: Records = [(_COMMAND_LINE_ROW, " ".join(options.operands))]
    if _uses_input_file(options):
        messages = enumerate(files.read_lines(options.input), 1)
    _process_records(options, ((row, {"text": message}) for row, message in messages))


def _run_start_dialogue(options: Namespace) -> None:
    _process_records(options, _read_json_records(options, {"incoming_message": " ".join(options.operands)}))


def _run_advance_dialogue(options: Namespace) -> None:
    if options.action and not options.operands and options.input is None:
        _process_records(options, [(_COMMAND_LINE_ROW, {})])
    else:
        _run_suggest(options)


def _run_info(options: Namespace) -> None:
    _process_records(options, [(_COMMAND_LINE_ROW, {})])


def _run_serve(options: Namespace) -> None:
    from dashreply.serving.daemon import serve

    serve(options.socket, options.bundle, options.fallback_bundle)


def _run_reload(options: Namespace) -> None:
    from dashreply.serving.client import Client

    with Client(options.socket, _RELOAD_TIMEOUT_SECONDS) as client:
        print("reloaded {path} (sha256 {sha256})".format_map(client.call("reload")))


def _uses_input_file(options: Namespace) -> bool:
    if bool(options.operands) == (options.input is not None):
        raise InputError("give either text or --input FILE")
    return not options.operands


def _read_json_records(options: Namespace, command_line_record: dict[str, Any]) -> Records:
    if _uses_input_file(options):
        return files.read_json_lines(options.input)
    return [(_COMMAND_LINE_ROW, command_line_record)]


def _process_records(options: Namespace, records: Records) -> None:
    """Execute the command's method on each record and print the result. An option overrides a record's key."""
    engine, method_name = Engine.load(options.bundle), options.method_name
    format_result = format_json if options.json else format_text
    overrides = {
        name: value for name, value in select_arguments(method_name, vars(options)).items() if value is not None
    }
    for row, record in records:
        with nullcontext() if row == _COMMAND_LINE_ROW else files.locate_errors(options.input, row):
            if options.recogniser:
                fields = {"recogniser": options.recogniser, "payload": record}
            else:
                fields = select_arguments(method_name, record)
            result = parse_request(method_name, fields | overrides).execute(engine)
            print(format_result(result), flush=row != _COMMAND_LINE_ROW and options.input == "-")
