"""Fits the models in dependency order, and writes each to a model directory."""

from collections.abc import Mapping
from pathlib import Path

from threadpoolctl import threadpool_limits

from dashreply_export.bundling.builder import CATALOGUE_SECTIONS, Builder
from dashreply_export.catalogue.entries import Entry
from dashreply_export.formats.writing import read_models
from dashreply_training import replies
from dashreply_training.datasets.day_folding import fold_weekdays
from dashreply_training.models.confidence import fit_confidence
from dashreply_training.models.confusions import fit_confusions
from dashreply_training.models.dictation.fitting import fit_dictation
from dashreply_training.models.directory import save_models
from dashreply_training.models.lexicon import fit_lexicon, load_common_words
from dashreply_training.models.paraphrase.detector import fit_detector
from dashreply_training.models.paraphrase.fitting import fit_paraphrase
from dashreply_training.models.paraphrase.pairs import build_written_pairs
from dashreply_training.models.ranking import fit_ranking
from dashreply_training.models.refinement.built_in import fit_built_in_refiner
from dashreply_training.models.verifier.recipe import Recipe

_TEMPLATES_PER_GROUP = 3


def get_built_in_entries() -> list[Entry]:
    groups = replies.meanings()
    entries = [Entry(text, reply.group) for reply in groups for text in reply.written[:_TEMPLATES_PER_GROUP]]
    return fold_weekdays(entries, {reply.group: reply.variants for reply in groups})


class Pipeline:
    """Models that are not refitted come from `output_directory`, or else from the built-in bundle."""

    def __init__(self, output_directory: Path, seed: int, *, overwrite: bool) -> None:
        self._output_directory, self._seed, self._overwrite = output_directory, seed, overwrite
        self._models = read_models(output_directory if any(output_directory.glob("*.msgpack")) else None)
        threadpool_limits(1)  # a fixed summation order makes the output reproducible

    def fit_all(self, data_directory: Path | None, cache_directory: Path | None) -> None:
        """Fit every model; the lexicon, dialogue acts, encoder, refiner and dictation only with `data_directory`."""
        if data_directory:
            self._save_sections(fit_lexicon())
        self._save_sections(
            fit_confusions(self._models, [word for word, _ in load_common_words()] if data_directory else None)
        )
        if data_directory:
            from dashreply_training.models.dialogue.act_classifier import fit_act_classifier
            from dashreply_training.models.encoder.distillation import fit_encoder

            self._save_sections(fit_act_classifier(self._models, self._seed))
            self._save_sections(fit_encoder(self._models, data_directory, cache_directory, self._seed))
            self._save_sections(fit_built_in_refiner(data_directory, self._seed))
            self._save_sections(fit_dictation(self._models, data_directory, self._seed))
        self._save_sections(fit_paraphrase(self._models, self._seed))
        self.fit_ranking()
        catalogue_sections = Builder(self._models).build(get_built_in_entries())
        self._save_sections({name: bytes(catalogue_sections[name]) for name in CATALOGUE_SECTIONS})

    def fit_ranking(self) -> None:
        self._save_sections(fit_ranking(self._models, self._seed))
        self._save_sections(fit_confidence(self._models, self._seed))

    def fit_verifier(self, recipe: Recipe) -> None:
        from dashreply_training.models.verifier.fitting import fit_verifier

        self._save_sections(fit_verifier(self._models, recipe, self._seed))
        self._save_sections(fit_confidence(self._models, self._seed))
        self._save_sections(fit_detector(build_written_pairs("development"), self._models))

    def _save_sections(self, sections: Mapping[str, bytes]) -> None:
        save_models(self._output_directory, sections, overwrite=self._overwrite)
        self._models = self._models.with_sections(sections)
        print(f"{self._output_directory}: {', '.join(sections)}", flush=True)
