"""The public API: validates arguments, and dispatches each call to its stage."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

from dashreply import limits
from dashreply.bundle.reader import FORMAT_VERSION, Bundle, read_bundle
from dashreply.bundle.tables import Array
from dashreply.errors import InputError
from dashreply.model_loader import ModelLoader
from dashreply.nbest.hypotheses import Hypotheses, Hypothesis, parse_hypotheses
from dashreply.nbest.no_speech import NO_SPEECH_THRESHOLD, POSSIBLE_SILENCE_THRESHOLD, get_no_speech_probability
from dashreply.paraphrase.collapsing import cluster_texts
from dashreply.ranking.completion import build_completion
from dashreply.ranking.matcher import Search
from dashreply.ranking.suggester import Request
from dashreply.results import Action, Comparison, Pick, Result, Turn
from dashreply.retrieval.catalogue import Catalogue, Group, Variant, build_request_catalogue
from dashreply.slots.assignment import capitalise_places, complete_slots
from dashreply.slots.gazetteer import Gazetteer
from dashreply.slots.registry import check_host_template
from dashreply.slots.slot_type import Gazetteers
from dashreply.slots.template import Template, fill_opaque_slots
from dashreply.text.tokeniser import SLOT, Sentence, tokenise


class Engine:
    """Keeps no state between calls, so threads may share one instance."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._models = bundle, ModelLoader(bundle.sections)
        self._gazetteers: Gazetteers = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Return an engine for the bundle at `path`, or for the built-in English bundle."""
        return cls(read_bundle(path))

    def load_models(self) -> None:
        """Load every model now. Otherwise each is loaded by the first call that needs it."""
        self._models.load_all()

    def with_names(self, contacts: Sequence[str] = (), places: Sequence[str] = ()) -> Self:
        """Return an engine on the same bundle that matches slot values phonetically to `contacts` and `places`."""
        engine, models = copy.copy(self), self._models
        engine._gazetteers = {
            "<name>": Gazetteer(contacts, "contacts", models.lexicon, models.confusions),
            "<place>": Gazetteer(places, "places", models.lexicon, models.confusions),
        }
        return engine

    def suggest(
        self,
        hypotheses: Hypotheses,
        n: int = 3,
        *,
        no_speech_probability: float | None = None,
        min_confidence: float | None = None,
        allow_dictation: bool = True,
    ) -> Result:
        """Return at most `n` catalogue replies for `hypotheses`, one per group, best first."""
        request = self._build_request(hypotheses, n, no_speech_probability, min_confidence, allow_dictation)
        if not request.hypotheses:
            return Result("no_speech", "")
        search = self._build_search(n, allow_dictation)
        return self._models.suggester.suggest_replies(request, search)

    def rerank(
        self,
        hypotheses: Hypotheses,
        candidates: Sequence[str],
        n: int = 3,
        *,
        no_speech_probability: float | None = None,
        min_confidence: float | None = None,
        allow_dictation: bool = True,
    ) -> Result:
        """As `suggest`, but select from `candidates`, which need not be in the bundle."""
        texts = [*dict.fromkeys(limits.check_texts(candidates, "candidates"))]
        for text in texts:
            self._check_template(text)
        request = self._build_request(hypotheses, n, no_speech_probability, min_confidence, allow_dictation)
        if not request.hypotheses:
            return Result("no_speech", "")
        sentences = {text: sentence for text in texts if (sentence := tokenise(text)).words}
        if not sentences:
            return request.build_result("no_match")
        models = self._models
        known_variants = [models.catalogue.find_template(text, sentence) for text, sentence in sentences.items()]
        search = self._build_search(n, allow_dictation)
        if None not in known_variants:
            search = search._replace(allowed_variants={variant for variant in known_variants if variant is not None})
        else:  # beside unknown candidates, a known template is scored by its text alone, so that it has no advantage
            search = search._replace(catalogue=self._build_candidate_catalogue(sentences, known_variants))
        return models.suggester.suggest_replies(request, search)

    def collapse(self, texts: Sequence[str]) -> list[list[str]]:
        """Return `texts` clustered into paraphrase groups, in order of first occurrence."""
        checked = limits.check_texts(texts, "texts")
        distinct = [*dict.fromkeys(checked)]
        if not distinct:
            return []
        catalogue, detector = self._models.catalogue, self._models.detector
        sentences = [*map(tokenise, distinct)]
        known_variants = map(catalogue.find_template, distinct, sentences)
        catalogue_groups = [None if variant is None else catalogue.get_group(variant) for variant in known_variants]
        groups = [
            {distinct[index] for index in group}
            for group in cluster_texts(detector.extractor.analyse(distinct), catalogue_groups, detector)
        ]
        return [[text for text in checked if text in group] for group in groups]

    def compare(self, a: str, b: str) -> Comparison:
        """Return whether `a` and `b` are paraphrases, without consulting the catalogue."""
        texts = sorted([limits.check_text(a, "a"), limits.check_text(b, "b")])  # so that rounding is symmetric too
        detector = self._models.detector
        first, second = detector.extractor.analyse(texts)
        return detector.compare([(first, second)])[0]

    def complete(
        self, template: str, slots: Sequence[str | None], hypotheses: Hypotheses, *, allow_dictation: bool = True
    ) -> Result:
        """Fill the first empty one of `slots` in `template` from `hypotheses`, the answer to its prompt."""
        self._check_template(limits.check_text(template, "the template"))
        parsed_template, catalogue = Template(template), self._models.catalogue
        slot_values = limits.check_list(slots, "slots", limits.TEXT_LENGTH)
        values = [*map(_parse_slot_value, slot_values)]
        if len(values) != len(parsed_template.slots):
            raise InputError(
                f"the template has {len(parsed_template.slots)} slots, but {len(values)} values were given"
            )
        listed_only = not limits.check_boolean(allow_dictation, "allow_dictation")
        parsed_hypotheses = self._parse_hypotheses(hypotheses)
        if not parsed_hypotheses:
            return Result("no_speech", "")
        variant = catalogue.find_template(template, parsed_template.sentence)
        ids = (None, None) if variant is None else catalogue.get_ids(variant)
        value_lists = self._models.value_lists
        lattices = value_lists.build_lattices(parsed_hypotheses) if value_lists else []
        gazetteers = self._get_gazetteers()
        assignments = complete_slots(parsed_template, values, parsed_hypotheses, gazetteers, lattices, listed_only)[:3]
        if not listed_only:
            assignments = [capitalise_places(parsed_template, one, self._capitalise_names) for one in assignments]
        min_gain = self._models.suggester.thresholds.offer
        return build_completion(parsed_hypotheses[0].text, parsed_template, assignments, ids, min_gain)

    def pick(self, hypotheses: Hypotheses, offered: Sequence[str]) -> Pick:
        """Parse `hypotheses` as the response to the `offered` texts: one to confirm, or several to select from."""
        texts = limits.check_texts(offered, "texts offered")
        if not texts:
            raise InputError("no text was offered; pick needs at least one")
        return self._models.selection_parser.parse_selection(hypotheses, texts)

    def start_dialogue(
        self,
        incoming_message: str | Sequence[Mapping[str, str | None]] | None = None,
        *,
        sender: str | None = None,
        dialogue_id: str | int | None = None,
        prompts: Mapping[str, str] | None = None,
        **keywords: Any,
    ) -> Turn:
        """Return the turn that reads out `incoming_message`, a text or a thread. `keywords` are those of `suggest`."""
        from dashreply.dialogue.manager import start_dialogue

        return start_dialogue(self, incoming_message, sender, dialogue_id, prompts, keywords)

    def advance_dialogue(
        self,
        state: str | None,
        hypotheses: Hypotheses | None = None,
        *,
        action: Action | None = None,
        index: int | None = None,
        candidates: Sequence[Any] | None = None,
        prompt_interrupted: bool = False,
        **keywords: Any,
    ) -> Turn:
        """Return the turn after `state`, given speech (`hypotheses`; empty for a timeout) or a button (`action`)."""
        from dashreply.dialogue.manager import Transition

        transition = Transition(self, self._models.selection_parser, state, candidates, keywords)
        return transition.advance(hypotheses, action, index, prompt_interrupted)

    def refine(self, text: str, spoken: bool = False) -> str:
        """Return `text` in standard spelling. `spoken` also rewrites links, codes and symbols for a synthesiser."""
        limits.check_boolean(spoken, "spoken")
        return self._models.refiner.refine(limits.check_text(text, "the message", limits.MESSAGE_LENGTH), spoken)

    def info(self) -> dict[str, Any]:
        """Return the bundle's identity, manifest and catalogue counts."""
        bundle, catalogue = self._bundle, self._models.catalogue
        return {
            "path": str(bundle.path),
            "sha256": bundle.sha256,
            "bytes": bundle.size,
            "format": FORMAT_VERSION,
            **bundle.manifest,
            "templates": sum(index == template for index, template in enumerate(catalogue.template_indices)),
            "groups": len(catalogue.group_ids),
            "min_confidence": self._models.suggester.thresholds.no_match,
        }

    def _check_template(self, text: str) -> None:
        value_lists = self._models.value_lists
        check_host_template(text, value_lists.markers if value_lists else ())

    def _build_search(self, n: int, allow_dictation: bool) -> Search:
        search = Search(self._models.catalogue, self._get_gazetteers(), n, listed_only=not allow_dictation)
        return search._replace(capitalise=self._capitalise_names) if allow_dictation else search

    def _capitalise_names(self, text: str) -> str:
        return self._models.dictator.capitalise_names(text)

    def _get_gazetteers(self) -> Gazetteers:
        return {"<day>": self._models.weekdays, **self._gazetteers}

    def _parse_hypotheses(self, hypotheses: Hypotheses) -> list[Hypothesis]:
        return parse_hypotheses(hypotheses, self._models.lexicon, self._models.repairer)

    def _build_request(
        self,
        hypotheses: Hypotheses,
        n: int,
        no_speech_probability: float | None,
        min_confidence: float | None,
        allow_dictation: bool,
    ) -> Request:
        no_speech_probability = get_no_speech_probability(hypotheses, no_speech_probability)
        threshold = limits.check_probability(
            min_confidence, "min_confidence", self._models.suggester.thresholds.no_match
        )
        limits.check_count(n)
        parsed_hypotheses = self._parse_hypotheses(hypotheses)
        if no_speech_probability >= NO_SPEECH_THRESHOLD:
            parsed_hypotheses = []
        has_dictation = limits.check_boolean(allow_dictation, "allow_dictation") and parsed_hypotheses
        return Request(
            parsed_hypotheses,
            threshold,
            no_speech_probability >= POSSIBLE_SILENCE_THRESHOLD,
            self._models.dictator.transcribe(parsed_hypotheses, self._gazetteers) if has_dictation else None,
        )

    def _embed_template(self, text: str, vector: Array) -> Array:
        """Return `vector`, the embedding of `text`, or a new one if a slot of `text` needs a sample value."""
        filled = fill_opaque_slots(text, self._models.value_lists)
        return vector if filled == text else self._models.encoder.embed_sentences([tokenise(filled)])[0]

    def _build_candidate_catalogue(self, sentences: dict[str, Sentence], known_variants: list[int | None]) -> Catalogue:
        catalogue, detector = self._models.catalogue, self._models.detector
        analysed_texts = detector.extractor.analyse([*sentences])
        catalogue_groups = [None if variant is None else catalogue.get_group(variant) for variant in known_variants]
        variants = [
            Variant(
                text,
                analysed.analysis.sentence,
                self._embed_template(text, analysed.vector),
                "" if variant is None else catalogue.ids[variant],
            )
            for text, analysed, variant in zip(sentences, analysed_texts, known_variants)
        ]
        groups = []
        for members in cluster_texts(analysed_texts, catalogue_groups, detector):
            group = next((catalogue_groups[index] for index in members if catalogue_groups[index] is not None), None)
            groups.append(
                Group("" if group is None else catalogue.group_ids[group], [variants[index] for index in members])
            )
        return build_request_catalogue(groups, self._models.lexicon, self._models.value_lists)


def _parse_slot_value(value: object) -> str | None:
    if value is None:
        return None
    text = limits.check_text(value, "a slot's value")
    if SLOT.search(text):
        raise InputError("a slot's value is itself a slot; give None for one that was not heard")
    return text.strip() or None
