"""The dialogue's state machine. A text is confirmed in one method, `_confirm`, and only after a yes to that text."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Protocol, get_args

from dashreply import limits
from dashreply.dialogue.edit_parser import classify_value, has_carrier, names_target, parse_edits, strip_rejection
from dashreply.dialogue.editor import Editor, has_same_words, list_offers
from dashreply.dialogue.prompts import DIALOGUE_TABLES, check_prompts, format_messages, format_prompt, parse_messages
from dashreply.dialogue.selection_parser import Response, SelectionParser, get_texts
from dashreply.dialogue.state import DAMAGED_MESSAGE, Offer, State, decode_state, encode_state, get_phase
from dashreply.errors import InputError
from dashreply.nbest.hypotheses import Hypotheses
from dashreply.results import Action, Phase, Result, Turn
from dashreply.text.tokeniser import tokenise

_RESUMPTION = re.compile(DIALOGUE_TABLES["waiting"]["resumption"])
_MAX_MISSES = 3  # consecutive turns without a usable answer
_MAX_WAITING_TURNS = 5  # of those after "hold on", before the question is asked again


class Replier(Protocol):
    """The methods of the engine that a dialogue calls."""

    def suggest(self, hypotheses: Hypotheses) -> Result: ...
    def rerank(self, hypotheses: Hypotheses, candidates: Any) -> Result: ...
    def complete(
        self, template: str, slots: Sequence[str | None], hypotheses: Hypotheses, *, allow_dictation: bool
    ) -> Result: ...
    def refine(self, text: str, spoken: bool = False) -> str: ...


def start_dialogue(
    engine: Replier,
    incoming_message: object,
    sender: object,
    dialogue_id: object,
    prompts: object,
    keywords: Mapping[str, Any],
) -> Turn:
    """Return the first turn, which reads `incoming_message` out and asks for a reply."""
    messages, replacements = parse_messages(incoming_message, sender), check_prompts({} if prompts is None else prompts)
    introduction = format_messages(messages, replacements, partial(engine.refine, spoken=True))
    state = State(_check_dialogue_id(dialogue_id), introduction, _check_keywords(engine, keywords), replacements)
    return _build_turn(state, _join(introduction, _format_question(state)))


class Transition:
    """One turn of a dialogue: from a state and the driver's input to the next turn."""

    def __init__(
        self, engine: Replier, parser: SelectionParser, state: object, candidates: object, keywords: Mapping[str, Any]
    ) -> None:
        self._engine, self._parser, self._state, self._candidates = engine, parser, decode_state(state), candidates
        self._no_speech_probability = keywords.get("no_speech_probability")
        try:
            _check_keywords(engine, self._state.keywords)
        except TypeError, InputError:
            raise InputError(DAMAGED_MESSAGE) from None
        self._state.keywords |= _check_keywords(engine, keywords)
        allow_dictation = self._state.keywords.get("allow_dictation", True)
        self._editor = Editor(self._search, partial(engine.complete, allow_dictation=allow_dictation))

    def advance(self, hypotheses: Hypotheses | None, action: object, index: object, prompt_interrupted: object) -> Turn:
        state = self._state
        limits.check_boolean(prompt_interrupted, "prompt_interrupted")
        if (hypotheses is None) == (action is None) and not (prompt_interrupted and action is None):
            raise InputError("give either hypotheses (an empty list for a timeout) or an action")
        response = self._check_action(action, index) or self._parse_speech([] if hypotheses is None else hypotheses)
        state.turn_count += 1
        if response.act == "cancel":
            return self._end("cancelled", "cancelled")
        if prompt_interrupted or response.act == "repeat":
            return self._ask(state.introduction if state.phase == "listening" else "")
        if response.act == "yes" and state.phase == "confirming":
            return self._confirm()
        if hypotheses and (turn := self._use_speech(hypotheses, response)):
            return turn
        return self._use_response(response)

    def _check_action(self, action: Any, index: object) -> Response | None:
        if action is not None and action not in get_args(Action):
            raise InputError(f"action must be one of {', '.join(get_args(Action))}")
        if action != "choice":
            if index is not None:
                raise InputError('index is only for the action "choice"')
            return None if action is None else Response(action)
        if type(index) is not int or not 0 <= index < len(self._state.offers):
            raise InputError(f"index must be an integer below the number of offers, which is {len(self._state.offers)}")
        return Response("choice", index)

    def _parse_speech(self, hypotheses: Hypotheses) -> Response:
        state, texts = self._state, get_texts(hypotheses)
        if state.phase in ("listening", "filling"):  # a reply or a slot's value may be "no", "two" or "not now"
            response = Response(self._parser.parse_command(hypotheses, self._no_speech_probability))
        else:
            offered = [offer.text for offer in state.offers]
            response = self._parser.parse_response(hypotheses, offered, self._no_speech_probability)
        if response.act in ("cancel", "repeat", "wait") and state.offers and names_target(texts, state.offers[0].text):
            return Response("unclear")  # an edit: "get rid of sorry", "wait, make it five"
        if (
            state.is_waiting
            and response.act in ("yes", "reply")
            and _RESUMPTION.fullmatch(" ".join(tokenise(texts[0]).words))
        ):
            return Response("repeat")
        return response

    def _use_speech(self, hypotheses: Hypotheses, response: Response) -> Turn | None:
        """Return the turn for speech that has content: a reply, a slot's value or an edit. None if it has none."""
        state = self._state
        if response.act not in ("reply", "no", "unclear"):
            return None
        if state.phase == "listening":
            result = self._search(hypotheses)
            if not result.offers:
                return self._miss("not_heard" if result.status == "no_speech" else "no_match")
            return self._offer_result(result)
        draft, texts = state.offers[0], get_texts(hypotheses)
        if draft.suggestion and state.phase == "filling":
            if offers := self._editor.fill_slot(draft.suggestion, draft.suggestion.slots.index(None), hypotheses):
                return self._offer(offers, state.fallback)
            response = self._parser.parse_response(hypotheses, [draft.text], self._no_speech_probability)
        elif state.phase == "confirming" and has_same_words(texts[0], draft.text):  # "no", for the draft "No."
            response = Response("choice", 0)
        elif draft.is_complete and (turn := self._edit(draft, texts, response)):
            return turn
        if response.act == "reply" or (response.act == "unclear" and self._announces_reply(texts)):
            return self._offer_new_reply(hypotheses, texts)
        return self._use_response(response)

    def _announces_reply(self, texts: list[str]) -> bool:
        """Return whether `texts` are "tell her ...", or "no" and then a sure reply of several words."""
        corrected = strip_rejection(texts)
        if has_carrier((corrected or texts)[0]):
            return True
        return corrected is not None and " " in corrected[0] and self._search(corrected).status == "sure"

    def _edit(self, draft: Offer, texts: list[str], response: Response) -> Turn | None:
        for edit in parse_edits(texts):
            if edit.kind == "contrast" and response.act == "no" and classify_value(edit.new[0]) == "phrase":
                continue  # "no, wrong name"
            if offers := self._editor.apply_edit(draft, edit):
                return self._offer(offers, self._state.offers, "edit_undone")
            if edit.kind == "contrast" or response.act == "no":
                continue
            is_new_reply = edit.kind == "replace" and not edit.old and " " in edit.new[0]
            if is_new_reply and classify_value(edit.new[0]) in ("phrase", "clause"):  # "change it to I'm late"
                return self._offer_new_reply(edit.new, edit.new, is_correction=True)
            self._state.is_waiting = False
            return self._miss("edit_failed")
        return None

    def _offer_new_reply(self, hypotheses: Hypotheses, texts: list[str], is_correction: bool = False) -> Turn:
        """Offer speech that answers no question. In case it is cabin talk, the draft stays as the fallback."""
        state, corrected = self._state, strip_rejection(texts)
        result = self._search(corrected or hypotheses)
        is_deliberate = is_correction or corrected or has_carrier(texts[0]) or result.status in ("sure", "incomplete")
        if not result.offers or (state.is_waiting and not is_deliberate):
            return self._miss("no_match" if result.status == "no_match" else "not_understood")
        if is_deliberate:
            return self._offer_result(result)
        drafts = state.fallback if state.fallback_prompt == "previous_draft" and state.fallback else state.offers
        return self._offer(list_offers(result), drafts, "previous_draft")

    def _use_response(self, response: Response) -> Turn:
        state = self._state
        match response.act, state.phase:
            case ("cancel", _) | ("no", "listening"):
                return self._end("cancelled", "cancelled")
            case "no", _ if state.fallback:
                return self._offer(state.fallback, lead=format_prompt(state.prompts, state.fallback_prompt))
            case "no", _:
                return self._offer([])
            case "wait", _:
                state.is_waiting, state.miss_count = True, 0
                return self._continue(format_prompt(state.prompts, "wait"))
            case "repeat", _:
                return self._ask()
            case "yes", _ if state.is_waiting:
                return self._ask()
            case "choice", "choosing":
                return self._offer([state.offers[response.offer_index or 0]])
            case "choice", "confirming":  # not a yes: a driver also repeats a reply that was misrecognised
                state.is_waiting, state.miss_count = False, 0
                return self._continue(format_prompt(state.prompts, "confirm_explicitly", text=state.offers[0].text))
        return self._miss("not_heard" if response.act == "silence" else "not_understood")

    def _search(self, hypotheses: Hypotheses) -> Result:
        keywords = self._state.keywords | {"no_speech_probability": self._no_speech_probability}
        if self._candidates is None:
            return self._engine.suggest(hypotheses, **keywords)
        return self._engine.rerank(hypotheses, self._candidates, **keywords)

    def _offer_result(self, result: Result) -> Turn:
        """Offer `result`. If its replies are in doubt, the fallback is the dictation."""
        dictation = result.dictation if result.status == "choose" else None
        is_new = dictation and not any(has_same_words(dictation, text) for text in result.offers)
        return self._offer(list_offers(result), [Offer(dictation)] if dictation and is_new else [], "own_words")

    def _offer(
        self, offers: list[Offer], fallback: Sequence[Offer] = (), fallback_prompt: str = "", lead: str = ""
    ) -> Turn:
        state = self._state
        state.offers, state.fallback, state.miss_count = offers, [*fallback], 0
        state.fallback_prompt = fallback_prompt or state.fallback_prompt
        state.phase = get_phase(offers)
        return self._ask(lead)

    def _miss(self, prompt_name: str) -> Turn:
        state = self._state
        state.miss_count += 1
        if state.is_waiting:
            if state.miss_count < _MAX_WAITING_TURNS:
                return self._continue("")
            state.miss_count = 0
            return self._ask()
        if state.miss_count >= _MAX_MISSES:
            return self._end("cancelled", "abandoned")
        return self._ask(format_prompt(state.prompts, prompt_name))

    def _ask(self, lead: str = "") -> Turn:
        self._state.is_waiting = False
        return self._continue(_join(lead, _format_question(self._state)))

    def _continue(self, prompt: str) -> Turn:
        if self._state.turn_count >= limits.DIALOGUE_TURNS:
            return self._end("cancelled", "abandoned")
        return _build_turn(self._state, prompt)

    def _confirm(self) -> Turn:
        return self._end("confirmed", "confirmed", *self._state.offers)

    def _end(self, phase: Phase, prompt_name: str, confirmed: Offer | None = None) -> Turn:
        text, suggestion = confirmed or (None, None)
        prompt = format_prompt(self._state.prompts, prompt_name)
        return Turn(phase, prompt, (), text, suggestion, None, self._state.dialogue_id)


def _build_turn(state: State, prompt: str) -> Turn:
    offers = tuple(offer.text for offer in state.offers)
    return Turn(state.phase, prompt, offers, None, None, encode_state(state), state.dialogue_id)


def _format_question(state: State) -> str:
    """Return the question of the current phase, which has every offer in full."""
    format_named = partial(format_prompt, state.prompts)
    if state.phase == "listening":
        return format_named("listen")
    if state.phase == "choosing":
        numbered = enumerate(state.offers, 1)
        options = [format_named("option", number=str(number), text=offer.text) for number, offer in numbered]
        return format_named("choose", options=_join(*options))
    return format_named("fill" if state.phase == "filling" else "confirm", text=state.offers[0].text)


def _join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _check_dialogue_id(dialogue_id: object) -> str | int | None:
    if dialogue_id is None or (type(dialogue_id) is int and abs(dialogue_id) < 2**63):
        return dialogue_id
    return limits.check_text(dialogue_id, "dialogue_id", limits.NAME_LENGTH)


def _check_keywords(engine: Replier, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `keywords` of `suggest` that hold for later turns too. `suggest` validates them."""
    if keywords:
        engine.suggest([], **keywords)
    return {
        name: value if isinstance(value, int | str) else float(value)  # msgpack cannot pack a numpy float
        for name, value in keywords.items()
        if value is not None and name != "no_speech_probability"
    }
