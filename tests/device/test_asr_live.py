"""PocketSphinx's own objects, for speech synthesised by flite."""

import os
import shutil
import subprocess
import wave

import numpy as np
import pytest

from dashreply.asr import from_pocketsphinx

SAMPLE_RATE = 16_000


@pytest.fixture(scope="module")
def decode_nbest():
    decoder = pytest.importorskip("pocketsphinx").Decoder(samprate=SAMPLE_RATE, maxhmmpf=3000, loglevel="FATAL")

    def decode(samples):
        decoder.reinit_feat()
        decoder.start_utt()
        decoder.process_raw(samples.astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.nbest()

    return decode


def synthesise_speech(text, path):
    subprocess.run(["flite", "-voice", "rms", "-t", text, "-o", path], check=True)
    with wave.open(str(path)) as recording:
        assert recording.getframerate() == SAMPLE_RATE
        return np.frombuffer(recording.readframes(recording.getnframes()), np.int16)


@pytest.mark.skipif(not shutil.which("flite") and "CI" not in os.environ, reason="needs flite (apt-get install flite)")
def test_speech_gives_distinct_sorted_hypotheses_and_expected_reply(decode_nbest, built_in_engine, tmp_path):
    hypotheses = from_pocketsphinx(decode_nbest(synthesise_speech("I am on my way", tmp_path / "speech.wav")))
    texts, scores = zip(*hypotheses)
    assert len(set(texts)) == len(texts) > 1
    assert [*scores] == sorted(scores, reverse=True) and scores[0] < 0
    candidates = ["Call me later.", "I'm on my way.", "Thanks very much."]
    assert built_in_engine.rerank(hypotheses, candidates, min_confidence=0).suggestions[0].text == "I'm on my way."


@pytest.mark.parametrize("sample_count", [100, SAMPLE_RATE])
def test_noise_is_no_speech(decode_nbest, built_in_engine, sample_count):
    noise = np.random.default_rng(0).normal(0, 30, sample_count)
    assert built_in_engine.suggest(from_pocketsphinx(decode_nbest(noise))).status == "no_speech"
