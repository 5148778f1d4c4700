"""N-best lists for training and testing: the corpus's recorded ones, and simulated ones."""

from collections.abc import Iterator
from random import Random
from typing import Any

from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training import replies
from dashreply_training.datasets.slot_values import fill_template

NONE = "none"  # the label of out-of-scope speech
Query = dict[str, Any]  # `hypotheses`, `said` and `slots`, as in a labelled N-best file


def generate_queries(text: str, simulator: AsrErrorSimulator, rng: Random) -> Iterator[Query]:
    """Yield the recorded N-best lists of `text`, then one that is either clean or has simulated errors."""
    for row in replies.load_nbest_lists().get(text, ()):
        yield row if rng.random() < 0.8 else {**row, "hypotheses": row["hypotheses"][:1]}
    transcript, slots = fill_template(text, rng)
    sample = rng.random()
    if sample < 0.55:
        hypotheses = [transcript]
    elif sample < 0.7:
        hypotheses = [simulator.spell_phonetically(transcript, 0.3, rng)]
    else:
        hypotheses = simulator.simulate_nbest(transcript, rng.uniform(0.1, 0.35), rng, rng.choice((1, 5, 5)))
    yield {"hypotheses": [{"text": hypothesis} for hypothesis in hypotheses], "said": transcript, "slots": slots}
