"""Loads each model from a bundle's sections on first use, to minimise the latency of the first call."""

from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from dashreply.bundle.reader import Sections
from dashreply.dialogue.act_classifier import ActClassifier
from dashreply.dialogue.selection_parser import SelectionParser
from dashreply.dictation.dictator import Dictator
from dashreply.nbest.repairs import Repairer
from dashreply.phonetics.confusions import Confusions
from dashreply.phonetics.lexicon import Lexicon
from dashreply.ranking.matcher import ReplyMatcher
from dashreply.ranking.suggester import Suggester
from dashreply.ranking.two_part import TwoPartMatcher
from dashreply.retrieval.catalogue import Catalogue
from dashreply.retrieval.index import Index
from dashreply.semantics.encoder import Encoder
from dashreply.semantics.verifier import Verifier
from dashreply.slots.gazetteer import Gazetteer
from dashreply.slots.value_lists import LISTS_SECTION, ValueLists
from dashreply.text.days import WEEKDAYS

if TYPE_CHECKING:
    from dashreply.paraphrase.detector import Detector
    from dashreply.refinement.refiner import Refiner


class ModelLoader:
    """Training and export also use it, on sections that are not yet a complete bundle."""

    def __init__(self, sections: Sections) -> None:
        self.sections = sections

    def load_all(self) -> None:
        import_module("dashreply.dialogue.manager")  # compiles the patterns of edits
        for name, member in vars(ModelLoader).items():
            if isinstance(member, cached_property):
                getattr(self, name)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.sections.tables("lexicon"))

    @cached_property
    def confusions(self) -> Confusions:
        return Confusions(self.sections.tables("confusions"))

    @cached_property
    def repairer(self) -> Repairer:
        return Repairer(self.lexicon, self.confusions)

    @cached_property
    def dictator(self) -> Dictator:
        return Dictator(self.sections.tables("dictation"))

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.sections, self.lexicon)

    @cached_property
    def value_lists(self) -> ValueLists | None:
        """The lists of the custom slots, or None if the bundle has none."""
        if f"{LISTS_SECTION}.msgpack" not in self.sections:
            return None
        return ValueLists(self.sections.tables(LISTS_SECTION), self.lexicon, self.confusions)

    @cached_property
    def weekdays(self) -> Gazetteer:
        return Gazetteer([day.title() for day in WEEKDAYS], "weekdays", self.lexicon, self.confusions)

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.sections.tables("catalogue"), Index(self.sections.tables("index")), self.value_lists)

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.sections.tables("verifier"), self.sections.model("verifier"), self.lexicon)

    @cached_property
    def matcher(self) -> ReplyMatcher:
        return ReplyMatcher(self.sections, self.encoder, self.verifier)

    @cached_property
    def two_part_matcher(self) -> TwoPartMatcher:
        return TwoPartMatcher(self.sections, self.matcher, self.lexicon)

    @cached_property
    def suggester(self) -> Suggester:
        return Suggester(self.sections, self.matcher, self.two_part_matcher)

    @cached_property
    def selection_parser(self) -> SelectionParser:
        classifier = ActClassifier(self.sections.tables("dialogue_acts"), self.lexicon)
        return SelectionParser(classifier, self.lexicon, self.repairer)

    @cached_property
    def detector(self) -> Detector:
        from dashreply.paraphrase.detector import Detector

        return Detector(self.sections, self.encoder, self.verifier)

    @cached_property
    def refiner(self) -> Refiner:
        from dashreply.refinement.refiner import Refiner

        return Refiner(self.sections)
