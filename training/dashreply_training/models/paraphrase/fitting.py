"""Fits the paraphrase models in dependency order."""

from tqdm import tqdm

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import pack_tables
from dashreply.paraphrase.ngrams import NGramVocabulary
from dashreply.paraphrase.tagger import Tagger
from dashreply_training.models.paraphrase.alignment import align_by_part_of_message
from dashreply_training.models.paraphrase.detector import fit_detector
from dashreply_training.models.paraphrase.pairs import PairSplits, build_corpus_splits
from dashreply_training.models.paraphrase.regression import fit_regression
from dashreply_training.models.paraphrase.tagger import fit_tagger
from dashreply_training.models.paraphrase.thesaurus import fit_thesaurus
from dashreply_training.models.paraphrase.translation import fit_translation


def fit_paraphrase(models: Sections, seed: int) -> dict[str, bytes]:
    """Return the paraphrase sections, fitted on the corpus; they depend on public data only through `models`."""
    return fit_on_splits(build_corpus_splits(seed), models)


def fit_on_splits(splits: PairSplits, models: Sections) -> dict[str, bytes]:
    """Return the paraphrase sections fitted on `splits`. `models` supplies the encoder and the verifier."""
    with tqdm(desc="paraphrase models", total=5, disable=None, leave=False) as progress:
        tagger_tables = fit_tagger()
        progress.update()
        train, development = (
            align_by_part_of_message(pairs, Tagger(tagger_tables)) for pairs in (splits.train, splits.development)
        )
        progress.update()
        translation = fit_translation(train, development)
        progress.update()
        sections = {
            "tagger.msgpack": pack_tables(tagger_tables),
            "translation.msgpack": pack_tables(translation),
            "word_pairs.onnx": fit_regression(train, NGramVocabulary(translation)).convert_graph(),
            "thesaurus.msgpack": pack_tables(fit_thesaurus(splits.family_pairs)),
        }
        progress.update()
        return sections | fit_detector(splits.development, models.with_sections(sections))
