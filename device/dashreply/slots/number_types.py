"""The <d>, <money> and <time> slot types."""

import re
from decimal import Decimal
from itertools import pairwise

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.slots.code_type import CodeType
from dashreply.slots.number_alignment import NumberMention, NumericType
from dashreply.slots.slot_type import Extraction, Gazetteers, Slot, Span, Substitution, Vote
from dashreply.text.numerals import CURRENCY_SYMBOLS, UNITS
from dashreply.text.numerals.cardinals import PADDING, format_decimal, is_decimal
from dashreply.text.numerals.clocks import BEFORE_CLOCK, DAY_PARTS, parse_meridiem
from dashreply.text.numerals.quantities import get_dimension
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.tokeniser import NUMBER, Sentence
from dashreply.text.written_numbers import has_label

_NEXT_NOUN = re.compile(r"(\s+(?:more |extra )?)(\w+)")
_CLOCK_SUFFIX = re.compile(rf"\s*(?:[ap]\.?m\b|o.?clock|{'|'.join(map(' '.join, DAY_PARTS))})", re.IGNORECASE)
_MERIDIEM = re.compile(r" [ap]m\b")
_QUANTITY = re.compile(r"-?[\d./]+(?:(?: to |-)\d+)?")
_SINGULARS: dict[str, str] = ENGLISH["slots"]["irregular_plurals"]
_NOT_PLURALS = get_word_set("slots", "not_plurals")
_LABELS, _PRICE_WORDS = get_word_set("numbers", "labels"), get_word_set("numbers", "price_words")
_IDENTIFIER_WORDS = _LABELS | get_word_set("codes", "labels")
_OTHER_CURRENCIES = get_word_set("numbers", "other_currencies")
_OBJECTS = get_word_set("meaning", "objects") | {"you"}
_CODE = CodeType()
_SYMBOLS = ("$", "£", "€")
_ODD_MINUTE_WEIGHT = 0.4  # 8:13 is usually a misrecognised 8:30
_SECOND_READING_WEIGHT = 0.6


class NumberType(NumericType):
    """A count, a measurement in the template's unit, a range or a digit string."""

    marker, placeholder, sample_value = "<d>", "some", "17"

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        votes = super().extract(slot, extraction)
        return _prefer_code(votes, _CODE.extract(slot, extraction)) if _is_identifier(slot, extraction) else votes

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        votes = super().extract_answer(slot, extraction)
        return (
            _prefer_code(votes, _CODE.extract_answer(slot, extraction)) if _is_identifier(slot, extraction) else votes
        )

    def convert_number(self, slot: Slot, template: Sentence, mention: NumberMention) -> list[Vote]:
        if get_dimension(slot.unit) == "money" or not _PRICE_WORDS.isdisjoint(template.words):
            mention = _read_pence(mention)
        amount, unit, span = mention.number.amount, mention.number.unit, mention.span
        if amount is None or (slot.unit and not _QUANTITY.fullmatch(amount)):
            return []
        dimension, slot_dimension = get_dimension(unit), get_dimension(slot.unit)
        if slot_dimension == "money" or (not slot.unit and not _PRICE_WORDS.isdisjoint(template.words)):
            is_other_currency = bool(slot.unit and unit) and CURRENCY_SYMBOLS.get(unit) != CURRENCY_SYMBOLS[slot.unit]
            return [vote._replace(is_doubtful=is_other_currency) for vote in _convert_price(mention)]
        if not slot.unit:
            votes = [] if dimension == "duration" else [Vote(amount, span, is_doubtful=dimension == "cents")]
            is_labelled = not _IDENTIFIER_WORDS.isdisjoint(template.words) or has_label(template.words, slot.word_index)
            if votes and mention.number.price and not slot.next_word and not is_labelled:
                votes.append(Vote(mention.number.price, span, _SECOND_READING_WEIGHT))
            return votes
        if unit and dimension != slot_dimension:
            return []
        if unit and UNITS[unit] != UNITS[slot.unit]:
            amount = _scale_amount(amount, UNITS[unit][1] / UNITS[slot.unit][1])
        return [Vote(amount, span, is_doubtful=bool(mention.number.price))] if amount else []

    def accepts_context(self, slot: Slot, mention: NumberMention) -> bool:
        """Neither "at ten" nor "exit ten" is a number of minutes."""
        return not slot.unit or (mention.previous_word not in _LABELS and mention.previous_word not in BEFORE_CLOCK)

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        """A number of hours fills a slot in minutes, and a code fills one after a label: "gate b twelve"."""
        words = hypothesis.sentence.words if hypothesis.sentence.numbers else ()
        codes = [] if _IDENTIFIER_WORDS.isdisjoint(words) else _CODE.find_substitutions(hypothesis, gazetteers)
        codes = [code for code in codes if NUMBER in words[slice(*code.span)]]
        return [code for code in codes if ("", *words)[code.span.start] in _IDENTIFIER_WORDS] + [
            Substitution(Span(index, index + 2), (NUMBER, "minutes"))
            for index, bigram in enumerate(pairwise(words))
            if bigram in ((NUMBER, "hour"), (NUMBER, "hours"))
        ]

    def format(self, value: str, text_before: str, text_after: str) -> tuple[str, str, str]:
        if value[0] == "-" and text_before.endswith(_SYMBOLS):
            return text_before[:-1], f"-{text_before[-1]}{value[1:]}", text_after
        return text_before, value, _singularise_next_noun(text_after) if value == "1" else text_after

    def prompt(self, slot: Slot, text_before: str) -> str:
        if text_before.endswith(_SYMBOLS):
            return "how much"
        return "how many" if slot.unit or slot.next_word.endswith(("s", ">")) else "what number"


class MoneyType(NumberType):
    """An amount of money, with its currency symbol if the driver said a currency."""

    marker, placeholder, sample_value = "<money>", "some money", "$17"

    def convert_number(self, slot: Slot, template: Sentence, mention: NumberMention) -> list[Vote]:
        mention = _read_pence(mention)
        symbol = CURRENCY_SYMBOLS.get(mention.number.unit, "")
        return [
            vote._replace(value=re.sub(r"[\d.]+", rf"{symbol}\g<0>", vote.value)) for vote in _convert_price(mention)
        ]

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        is_currency = extraction.sentence.words[word_index] in _OTHER_CURRENCIES
        return is_currency or super().may_extend_value(slot, extraction, span, word_index)

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        words = (*hypothesis.sentence.words, "")
        return [
            Substitution(Span(index, index + 1 + (words[index + 1] in CURRENCY_SYMBOLS)), (NUMBER, "dollars"))
            for index, word in enumerate(words)
            if word == NUMBER
            and words[index + 1] != "dollars"
            and (words[index + 1] in CURRENCY_SYMBOLS or words[index + 1] not in UNITS)
        ]

    def format(self, value: str, text_before: str, text_after: str) -> tuple[str, str, str]:
        has_symbol = any(symbol in value for symbol in _SYMBOLS)
        return text_before.rstrip("".join(_SYMBOLS)) if has_symbol else text_before, value, text_after

    def prompt(self, slot: Slot, text_before: str) -> str:
        return "how much"


class TimeType(NumericType):
    """A time of day."""

    marker, placeholder, sample_value = "<time>", "some time", "6:40"

    def convert_number(self, slot: Slot, template: Sentence, mention: NumberMention) -> list[Vote]:
        if (clock := mention.number.clock) is None:
            return []
        if meridiem := _MERIDIEM.search(clock):
            following = [*template.words[slot.word_index + 1 :], *PADDING]
            if parse_meridiem(following, 0, clock.partition(":")[0], allows_day_part=True)[0] not in ("", meridiem[0]):
                return []  # "7 am" for "<time> in the evening"
        return [Vote(clock, mention.span, 1.0 if clock.partition(" ")[0][-1] in "05" else _ODD_MINUTE_WEIGHT)]

    def accepts_context(self, slot: Slot, mention: NumberMention) -> bool:
        """Neither "in ten" nor "exit ten" is a time."""
        if mention.previous_word == "in":
            return mention.next_word == slot.next_word != ""
        return mention.previous_word not in _LABELS

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        """The number grammar consumes "in the morning", which a template may have after its slot."""
        sentence = hypothesis.sentence
        return [
            Substitution(Span(index, index + 1), (NUMBER, *phrase))
            for index, word in enumerate(sentence.words if sentence.numbers else ())
            if word == NUMBER and " " in sentence.written[index]
            for phrase in DAY_PARTS
            if sentence.written[index].lower().endswith(" ".join(phrase))
        ]

    def format(self, value: str, text_before: str, text_after: str) -> tuple[str, str, str]:
        return text_before, _MERIDIEM.sub("", value) if _CLOCK_SUFFIX.match(text_after) else value, text_after

    def prompt(self, slot: Slot, text_before: str) -> str:
        return "what time"


def _is_identifier(slot: Slot, extraction: Extraction) -> bool:
    """Return whether `slot` names a thing, as in "gate <d>", so that its value may have letters."""
    preceding_words = extraction.template.words[max(slot.word_index - 2, 0) : slot.word_index]
    return not slot.unit and not _IDENTIFIER_WORDS.isdisjoint(preceding_words)


def _prefer_code(votes: list[Vote], code_votes: list[Vote]) -> list[Vote]:
    """Return `code_votes` if they add letters or dashes to the number of `votes`, or have digits where it has none."""
    if not code_votes or code_votes[0].value.isalpha() or code_votes[0].value.isdigit():
        return votes
    return code_votes if not votes or code_votes[0].span.overlaps([votes[0].span]) else votes


def _read_pence(mention: NumberMention) -> NumberMention:
    """Return `mention` with a following "p" as its unit. Outside a price, that word is a letter or part of "p m"."""
    if mention.next_word != "p" or mention.number.unit:
        return mention
    span = Span(mention.span.start, mention.span.end + 1)
    return mention._replace(number=mention.number._replace(unit="pence"), span=span)


def _convert_price(mention: NumberMention) -> list[Vote]:
    """Return the readings of `mention` in whole currency units: "0.50" for fifty pence, "2.50" and "250"."""
    number, span = mention.number, mention.span
    amount, dimension = number.amount, get_dimension(number.unit)
    if amount is None or not _QUANTITY.fullmatch(amount) or dimension not in ("", "money", "cents"):
        return []
    if amount == "1" and not dimension and mention.previous_word in _OBJECTS:  # the pronoun of "you owe me one"
        return []
    if dimension == "cents":
        return [Vote(f"{Decimal(amount) / 100:.2f}", span)] if amount.isdigit() else []
    if number.price:
        return [Vote(number.price, span), Vote(amount, span, _SECOND_READING_WEIGHT)]
    return [Vote(f"{amount}0" if re.fullmatch(r"-?\d+\.\d", amount) else amount, span)]


def _scale_amount(amount: str, factor: float) -> str | None:
    """Return `amount` times `factor`, or None unless every bound of the result is a multiple of 0.5, at least 1."""
    bounds = amount.split(" to ")
    if not all(map(is_decimal, bounds)):
        return None
    scaled = [round(float(bound) * factor, 6) for bound in bounds]
    if all(1 <= bound < 1e6 and 2 * bound % 1 == 0 for bound in scaled):
        return " to ".join(format_decimal(Decimal(bound)) for bound in scaled)
    return None


def _singularise_next_noun(text: str) -> str:
    match = _NEXT_NOUN.match(text)
    if not match:
        return text
    noun = match[2]
    if noun.endswith("s") and not noun.endswith(("ss", "us")) and noun.lower() not in _NOT_PLURALS:
        noun = re.sub(r"(?<=\w\w)ies$", "y", re.sub(r"(?<=[xh])es$|(?<=ss)es$|(?<!\w\wie)s$", "", noun))
    return match[1] + _SINGULARS.get(noun, noun) + text[match.end() :]
