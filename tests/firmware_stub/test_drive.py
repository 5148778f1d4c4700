"""`dashreply-drive`."""

import json
import shutil
import subprocess
import wave

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.bundle.reader import BUILT_IN_PATH
from dashreply.diagnostics.child import ChildDaemon
from dashreply_export.catalogue.entries import Entry
from dashreply_firmware.cli import main
from dashreply_firmware.events import parse_event
from dashreply_firmware.transport import open_transport
from dashreply_firmware.voice_loop import run_voice_loop

REPLIES = [
    Entry("I'm on my way.", "coming"),
    Entry("On my way!", "coming"),
    "I'm stuck in traffic.",
    "I can make it.",
    "I can't make it.",
    "I'll be there in <d> minutes.",
    "Tell <name> I said hello.",
    "Meet me at <place> at <time>.",
]
AMBIGUOUS = "i can make it | i can't make it"
UNMATCHED = "the vet says the dog swallowed a purple sock"
DICTATION = "The vet says the dog swallowed a purple sock."


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return str(make_bundle(REPLIES))


@pytest.fixture(scope="module")
def call(bundle):
    with open_transport(bundle_path=bundle) as transport:
        yield transport


@pytest.fixture
def run_drive(tmp_path, capsys, bundle):
    def run_script(*lines, options=()):
        (tmp_path / "drive.txt").write_text("\n".join(lines), "utf-8")
        assert main(["--script", str(tmp_path / "drive.txt"), "--bundle", bundle, "--json", *options]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run_script


def get_step_texts(steps, kind):
    return [step["text"] for step in steps if step["step"] == kind]


def select_first(*lines):
    """Return lines that reach the next prompt, whether the reply is `sure` or first in a list."""
    return [*lines, "the first one"]


@pytest.mark.parametrize(
    ("lines", "sent"),
    [
        ([*select_first("i'm stock in traffic | i'm stuck in traffic"), "yes"], ["I'm stuck in traffic."]),
        ([AMBIGUOUS, "say that again", "i can't make it", "send it"], ["I can't make it."]),
        (["i'll be there in minutes", "...", "twenty five", "make it thirty", "yes"], ["I'll be there in 30 minutes."]),
        ([UNMATCHED, "yes"], [DICTATION]),
        ([UNMATCHED], []),
        ([UNMATCHED, "no"], []),
        ([UNMATCHED, "yes | no"], []),
        ([UNMATCHED, "cancel", "yes"], []),
        ([UNMATCHED, "maybe", "...", "hmm", "yes"], []),
        ([UNMATCHED, "> Tom: hi", "yes"], []),
        ([AMBIGUOUS, "yes"], []),
        ([AMBIGUOUS, "the second one"], []),
        (["i'll be there in minutes", "never mind", "yes"], []),
        (["never mind", "yes"], []),
        (["..."], []),
    ],
)
def test_sent_texts(run_drive, lines, sent):
    assert get_step_texts(run_drive("> Sam: where r u?", *lines), "sent") == sent


def test_contacts_reach_the_engine(run_drive):
    steps = run_drive("contacts: Katherine, Tom", "tell catherine i said hello")
    assert "Tell Katherine I said hello." in get_step_texts(steps, "car")[0]


def test_incoming_message_is_refined_and_reply_goes_to_sender(run_drive):
    steps = run_drive("> Tom: hi", "> Sam: lemme c", UNMATCHED, "yes")
    assert get_step_texts(steps, "car")[1] == 'Sam says: "let me see" What is your reply?'
    assert steps[-1] == {"step": "sent", "text": DICTATION, "to": "Sam"}


@given(
    st.lists(
        st.sampled_from([AMBIGUOUS, UNMATCHED, "meet me at", "first", "six", "yes", "no", "cancel", "...", "> hi"])
    )
)
def test_only_confirmed_text_is_sent(call, tmp_path_factory, lines):
    steps, directory = [], tmp_path_factory.getbasetemp()
    run_voice_loop(call, [parse_event(line, directory) for line in lines], lambda *step, **_: steps.append(step))
    for index, (kind, text) in enumerate(steps):
        if kind == "sent":
            assert steps[index - 2] == ("driver", "yes")
            assert f'"{text}"' in steps[index - 3][1]


def test_demo_sends_intended_replies_in_process_and_over_socket(tmp_path_factory, capsys):
    assert main(["--demo"]) == 0
    output = capsys.readouterr().out
    sent = [line for line in output.splitlines() if line.startswith("sent")]
    expected_phrases = [["traffic"], ["can't"], ["15", "ove you"], ["fractured tooth"], ["way", "kettle"]]
    assert all(phrase in line for phrases, line in zip(expected_phrases, sent, strict=True) for phrase in phrases)

    with ChildDaemon(tmp_path_factory.mktemp("run"), BUILT_IN_PATH) as daemon:
        assert main(["--demo", "--socket", str(daemon.socket)]) == 0
    assert capsys.readouterr().out == output


def write_wav(path, frames, channels=1, width=2, rate=16_000):
    with wave.open(str(path), "wb") as recording:
        recording.setparams((channels, width, rate, 0, "NONE", ""))
        recording.writeframes(frames)


@pytest.mark.skipif(not shutil.which("flite"), reason="needs a speech synthesiser (apt-get install flite)")
def test_recordings_use_real_recogniser(run_drive, tmp_path):
    for name, words in {"reply": "I'm stuck in traffic.", "first": "The first one.", "yes": "That's right."}.items():
        subprocess.run(["flite", "-voice", "rms", "-t", words, "-o", tmp_path / f"{name}.wav"], check=True)
    with wave.open(str(tmp_path / "reply.wav")) as mono:
        frames = mono.readframes(mono.getnframes())
    write_wav(
        tmp_path / "reply.wav",
        b"".join(frames[offset : offset + 2] * 6 for offset in range(0, len(frames), 2)),
        2,
        2,
        48_000,
    )
    write_wav(tmp_path / "silence.wav", bytes(16_000))
    steps = run_drive("silence.wav", "reply.wav", "first.wav", "yes.wav")
    assert get_step_texts(steps, "driver")[0] == ""
    assert get_step_texts(steps, "sent") == ["I'm stuck in traffic."]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.wav", "missing.wav: No such file"),
        ("empty.wav", "not a WAV file"),
        ("coarse.wav", "16-bit"),
        ("long.wav", "limit of 60 seconds"),
        ("la " * 400, "limit is 1,000"),
    ],
    ids=lambda value: value[:12],
)
def test_invalid_input_prints_one_line_with_row(tmp_path, capsys, line, message):
    (tmp_path / "empty.wav").touch()
    write_wav(tmp_path / "coarse.wav", bytes(100), width=1)
    write_wav(tmp_path / "long.wav", bytes(2 * 8_000 * 61), rate=8_000)
    (tmp_path / "drive.txt").write_text(f"> hi\n\n{line}\n")
    assert main(["--script", str(tmp_path / "drive.txt")]) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert "drive.txt, row 3: " in error
    assert message in error


def test_missing_daemon_prints_one_line(tmp_path, capsys):
    assert main(["--demo", "--socket", str(tmp_path / "socket")]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_no_dictation_sends_only_approved_text(run_drive):
    steps = run_drive(
        UNMATCHED,
        "yes",
        "contacts: Katherine",
        "tell catherine i said hello",
        "the first one",
        "yes",
        options=["--no-dictation"],
    )
    assert get_step_texts(steps, "sent") == ["Tell Katherine I said hello."]
