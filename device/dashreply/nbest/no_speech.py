"""The recogniser's estimate that an utterance holds no speech."""

from dashreply import limits

NO_SPEECH_THRESHOLD, POSSIBLE_SILENCE_THRESHOLD = 0.6, 0.3


def get_no_speech_probability(hypotheses: object, no_speech_probability: object = None) -> float:
    """Return `no_speech_probability`, or else the one that an ASR adapter set on `hypotheses`, or else 0."""
    if no_speech_probability is None:
        no_speech_probability = getattr(hypotheses, "no_speech_probability", None)
    return limits.check_probability(no_speech_probability, "no_speech_probability", 0)
