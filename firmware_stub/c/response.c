#include "response.h"

#include <string.h>

/* In the order of their enums. */
static const char *const STATUSES[] = {"no_speech", "no_match", "choose", "incomplete", "sure"};
static const char *const ACTIONS[] = {"unclear", "choice", "yes", "no", "cancel", "repeat"};
static const char *const PHASES[] = {"cancelled", "confirmed", "listening", "choosing", "filling", "confirming"};

/* The unused part of a result's or a turn's storage. */
typedef struct {
    char *next;
    size_t size;
} text_storage;

const char *dashreply_get_action_name(dashreply_action action) {
    return (size_t)action < COUNT(ACTIONS) ? ACTIONS[action] : "";
}

static dashreply_error report_bad_reply(dashreply_client *client) {
    return dashreply_rpc_set_error(client, DASHREPLY_BAD_REPLY, "the response does not have the expected shape");
}

static dashreply_error report_too_long(dashreply_client *client) {
    return dashreply_rpc_set_error(client, DASHREPLY_TOO_LONG, "the result does not fit its buffer");
}

/* Returns the index of `value` in `names`, or `count` if it is absent. */
static size_t find_name(msgpack_object value, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && !dashreply_rpc_equals_text(value, names[index])) index++;
    return index;
}

dashreply_error dashreply_read_text(dashreply_client *client, msgpack_object value, char *text, size_t size) {
    if (value.type != MSGPACK_OBJECT_STR) return report_bad_reply(client);
    if (value.via.str.size >= size) return report_too_long(client);
    memcpy(text, value.via.str.ptr, value.via.str.size);
    text[value.via.str.size] = '\0';
    return DASHREPLY_OK;
}

/* Copies the string `value` into `storage` and points `text` at it. nil gives NULL. */
static dashreply_error store_text(dashreply_client *client, msgpack_object value, text_storage *storage,
                                  const char **text) {
    *text = NULL;
    if (value.type == MSGPACK_OBJECT_NIL) return DASHREPLY_OK;
    dashreply_error error = dashreply_read_text(client, value, storage->next, storage->size);
    if (error) return error;
    *text = storage->next;
    storage->next += value.via.str.size + 1;
    storage->size -= value.via.str.size + 1;
    return DASHREPLY_OK;
}

static dashreply_error read_suggestion(dashreply_client *client, msgpack_object map, text_storage *storage,
                                       dashreply_suggestion *suggestion) {
    static const char *const keys[] = {"text", "prompt", "template", "id", "group"};
    const char **fields[] = {&suggestion->text, &suggestion->prompt, &suggestion->template_text, &suggestion->id,
                             &suggestion->group};
    msgpack_object slots = dashreply_rpc_get_field(map, "slots");
    msgpack_object confidence = dashreply_rpc_get_field(map, "confidence");
    if (slots.type != MSGPACK_OBJECT_ARRAY || confidence.type != MSGPACK_OBJECT_FLOAT64)
        return report_bad_reply(client);
    if (slots.via.array.size > DASHREPLY_SLOTS) return report_too_long(client);
    *suggestion = (dashreply_suggestion){.slot_count = slots.via.array.size, .confidence = confidence.via.f64};

    dashreply_error error = DASHREPLY_OK;
    for (size_t index = 0; index < COUNT(keys) && !error; index++)
        error = store_text(client, dashreply_rpc_get_field(map, keys[index]), storage, fields[index]);
    for (size_t index = 0; index < suggestion->slot_count && !error; index++)
        error = store_text(client, slots.via.array.ptr[index], storage, &suggestion->slots[index]);
    return error || (suggestion->prompt && suggestion->template_text) ? error : report_bad_reply(client);
}

static bool is_array(msgpack_object value, size_t max_count) {
    return value.type == MSGPACK_OBJECT_ARRAY && value.via.array.size <= max_count;
}

/* Reads `suggestion`, and its parts into `parts`. */
static dashreply_error read_suggestion_with_parts(dashreply_client *client, msgpack_object map, text_storage *storage,
                                                  dashreply_suggestion *suggestion, dashreply_suggestion *parts) {
    msgpack_object list = dashreply_rpc_get_field(map, "parts");
    if (!is_array(list, DASHREPLY_PARTS)) return report_bad_reply(client);
    dashreply_error error = read_suggestion(client, map, storage, suggestion);
    suggestion->parts = parts;
    suggestion->part_count = list.via.array.size;
    for (size_t index = 0; index < suggestion->part_count && !error; index++)
        error = read_suggestion(client, list.via.array.ptr[index], storage, &parts[index]);
    return error;
}

/* Points the next offer of `result` at the prompt or the dictation that equals `value`. */
static dashreply_error append_offer(dashreply_client *client, msgpack_object value, dashreply_result *result) {
    const char *offer = NULL;
    for (size_t index = 0; index <= result->count && !offer; index++) {
        const char *text = index < result->count ? result->suggestions[index].prompt : result->dictation;
        if (text && dashreply_rpc_equals_text(value, text)) offer = text;
    }
    result->offers[result->offer_count++] = offer;
    return offer ? DASHREPLY_OK : report_bad_reply(client);
}

const dashreply_suggestion *dashreply_get_offered_suggestion(const dashreply_result *result, size_t index) {
    for (size_t rank = 0; index < result->offer_count && rank < result->count; rank++)
        if (result->suggestions[rank].prompt == result->offers[index]) return &result->suggestions[rank];
    return NULL;
}

void dashreply_clear_result(dashreply_result *result) {
    result->status = DASHREPLY_NO_SPEECH;
    result->heard = "";
    result->dictation = NULL;
    result->count = result->offer_count = 0;
}

dashreply_error dashreply_read_result(dashreply_client *client, msgpack_object map, dashreply_result *result) {
    size_t status = find_name(dashreply_rpc_get_field(map, "status"), STATUSES, COUNT(STATUSES));
    msgpack_object transcript = dashreply_rpc_get_field(map, "heard");
    msgpack_object suggestions = dashreply_rpc_get_field(map, "suggestions");
    msgpack_object offers = dashreply_rpc_get_field(map, "offers");
    if (status == COUNT(STATUSES) || transcript.type != MSGPACK_OBJECT_STR || !is_array(offers, DASHREPLY_OFFERS) ||
        !is_array(suggestions, DASHREPLY_SUGGESTIONS) || (status > DASHREPLY_NO_MATCH && !suggestions.via.array.size))
        return report_bad_reply(client);
    dashreply_clear_result(result);
    result->status = (dashreply_status)status;
    result->count = suggestions.via.array.size;
    text_storage storage = {result->storage, sizeof result->storage};
    dashreply_error error = store_text(client, transcript, &storage, &result->heard);
    if (!error) error = store_text(client, dashreply_rpc_get_field(map, "dictation"), &storage, &result->dictation);
    for (size_t index = 0; index < result->count && !error; index++)
        error = read_suggestion_with_parts(client, suggestions.via.array.ptr[index], &storage,
                                           &result->suggestions[index], result->part_storage[index]);
    for (size_t index = 0; index < offers.via.array.size && !error; index++)
        error = append_offer(client, offers.via.array.ptr[index], result);
    return error;
}

dashreply_error dashreply_read_answer(dashreply_client *client, msgpack_object map, size_t offered_count,
                                      dashreply_answer *answer) {
    size_t action = find_name(dashreply_rpc_get_field(map, "action"), ACTIONS, COUNT(ACTIONS));
    if (action == COUNT(ACTIONS)) return report_bad_reply(client);
    if (action == DASHREPLY_CHOICE) {
        msgpack_object index = dashreply_rpc_get_field(map, "index");
        if (index.type != MSGPACK_OBJECT_POSITIVE_INTEGER || index.via.u64 >= offered_count)
            return report_bad_reply(client);
        answer->index = (size_t)index.via.u64;
    }
    answer->action = (dashreply_action)action;
    return DASHREPLY_OK;
}

dashreply_error dashreply_read_turn(dashreply_client *client, msgpack_object map, dashreply_turn *turn) {
    enum { PROMPT, CONFIRMED_TEXT, STATE, DIALOGUE_ID, FIELD_COUNT };
    static const char *const keys[FIELD_COUNT] = {"prompt", "confirmed_text", "state", "dialogue_id"};
    size_t phase = find_name(dashreply_rpc_get_field(map, "phase"), PHASES, COUNT(PHASES));
    msgpack_object list = dashreply_rpc_get_field(map, "offers");
    msgpack_object confirmed = dashreply_rpc_get_field(map, "confirmed_suggestion");
    if (phase == COUNT(PHASES) || !is_array(list, DASHREPLY_OFFERS)) return report_bad_reply(client);

    /* The prompt is stored first, so it identifies the buffer that is in use. */
    text_storage storage = {turn->storage[turn->prompt == turn->storage[0]], DASHREPLY_TURN_BYTES};
    const char *fields[FIELD_COUNT] = {NULL}, *offers[DASHREPLY_OFFERS] = {NULL};
    dashreply_suggestion suggestion = {0}, parts[DASHREPLY_PARTS] = {{0}};
    dashreply_error error = DASHREPLY_OK;
    for (size_t index = 0; index < FIELD_COUNT && !error; index++)
        error = store_text(client, dashreply_rpc_get_field(map, keys[index]), &storage, &fields[index]);
    for (size_t index = 0; index < list.via.array.size && !error; index++) {
        error = store_text(client, list.via.array.ptr[index], &storage, &offers[index]);
        if (!error && !offers[index]) error = report_bad_reply(client);
    }
    if (!error && confirmed.type != MSGPACK_OBJECT_NIL)
        error = read_suggestion_with_parts(client, confirmed, &storage, &suggestion, parts);
    if (error) return error;
    if (!fields[PROMPT] || !fields[CONFIRMED_TEXT] == (phase == DASHREPLY_CONFIRMED) ||
        !fields[STATE] == (phase > DASHREPLY_CONFIRMED))
        return report_bad_reply(client);

    turn->phase = (dashreply_phase)phase;
    turn->prompt = fields[PROMPT];
    memcpy(turn->offers, offers, sizeof offers);
    turn->offer_count = list.via.array.size;
    turn->confirmed_text = fields[CONFIRMED_TEXT];
    turn->confirmed_suggestion = suggestion;
    if (suggestion.parts) turn->confirmed_suggestion.parts = memcpy(turn->part_storage, parts, sizeof parts);
    turn->state = fields[STATE];
    turn->dialogue_id = fields[DIALOGUE_ID];
    return DASHREPLY_OK;
}
