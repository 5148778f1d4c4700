"""The head unit's voice loop: it passes each event to the dialogue manager, and sends what that confirms."""

from collections.abc import Callable, Iterable
from functools import partial

from dashreply_firmware.events import Comment, Event, IncomingMessage, NameList, Speech
from dashreply_firmware.transport import Call


def run_voice_loop(
    call: Call, events: Iterable[Event], emit_step: Callable[..., None], allow_dictation: bool = True
) -> None:
    """`emit_step` receives each step of the drive: its kind, its text, and any details as keywords."""
    start_dialogue = partial(call, "start_dialogue", allow_dictation=allow_dictation)
    name_lists: dict[str, list[str]] = {}
    state, sender, has_draft = None, "", False
    for event in events:
        match event:
            case Comment(text):
                emit_step("remark", text)
                continue
            case NameList(kind, names):
                name_lists[kind] = names
                call("with_names", **name_lists)
                continue
            case IncomingMessage(sender, message):
                if has_draft:  # it is discarded, so that a later yes cannot send it to the new sender
                    emit_step("car", "Another text came in. Nothing was sent.")
                emit_step("text", message, **{"from": sender})
                turn = start_dialogue(incoming_message=message, sender=sender)
            case Speech(hypotheses):
                emit_step("driver", " | ".join(text for text, _ in hypotheses))
                turn = call("advance_dialogue", state=state or start_dialogue()["state"], hypotheses=hypotheses)
        state, has_draft = turn["state"], bool(turn["offers"])
        if turn["prompt"]:
            emit_step("car", turn["prompt"])
        if turn["confirmed_text"] is not None:
            emit_step("sent", turn["confirmed_text"], to=sender)
    if has_draft:
        emit_step("car", "The drive is over. Nothing was sent.")
