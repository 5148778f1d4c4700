/* The engine's calls: each packs its arguments, executes the request and reads the result. */
#include "dashreply.h"

#include <string.h>

#include "response.h"
#include "session.h"

/* The arguments of any call. Those that are NULL are not sent. */
typedef struct {
    const dashreply_heard *heard;
    bool is_ranking; /* the call takes the keywords of `suggest` */
    bool no_dictation; /* for a call that takes only this one of them */
    const char *text_key, *text;
    const bool *spoken;
    const char *list_key;
    dashreply_texts list;
} call_arguments;

static void pack_flag(msgpack_packer *packer, const char *key, bool value) {
    dashreply_rpc_pack_text(packer, key);
    (value ? msgpack_pack_true : msgpack_pack_false)(packer);
}

static void pack_text_field(msgpack_packer *packer, const char *key, const char *text) {
    dashreply_rpc_pack_text(packer, key);
    dashreply_rpc_pack_text(packer, text);
}

static int count_hypotheses_keys(const dashreply_heard *heard) {
    return !heard ? 0 : heard->recogniser ? 2 : 1;
}

static void pack_hypotheses(msgpack_packer *packer, const dashreply_heard *heard) {
    if (heard->recogniser) {
        pack_text_field(packer, "recogniser", heard->recogniser);
        pack_text_field(packer, "payload", heard->payload);
        return;
    }
    dashreply_rpc_pack_text(packer, "hypotheses");
    msgpack_pack_array(packer, heard->hypotheses.count);
    for (size_t index = 0; index < heard->hypotheses.count; index++) {
        if (heard->scores) msgpack_pack_array(packer, 2);
        dashreply_rpc_pack_text(packer, heard->hypotheses.items[index]);
        if (heard->scores) msgpack_pack_double(packer, heard->scores[index]);
    }
}

static int count_ranking_keys(const dashreply_heard *heard) {
    return 2 + heard->no_dictation;
}

static void pack_ranking_keywords(msgpack_packer *packer, const dashreply_heard *heard) {
    dashreply_rpc_pack_text(packer, "n");
    msgpack_pack_int(packer, DASHREPLY_SUGGESTIONS);
    if (heard->no_dictation) pack_flag(packer, "allow_dictation", false); /* true would override a dialogue's value */
    dashreply_rpc_pack_text(packer, "no_speech_probability");
    if (heard->no_speech_probability > 0)
        msgpack_pack_double(packer, heard->no_speech_probability);
    else
        msgpack_pack_nil(packer); /* 0 would override the value in a payload */
}

static void pack_arguments(msgpack_packer *packer, const void *context) {
    const call_arguments *arguments = context;
    int key_count = count_hypotheses_keys(arguments->heard);
    if (arguments->is_ranking) key_count += count_ranking_keys(arguments->heard);
    key_count += arguments->no_dictation + !!arguments->text_key + !!arguments->spoken + !!arguments->list_key;
    msgpack_pack_map(packer, (size_t)key_count);
    if (arguments->heard) pack_hypotheses(packer, arguments->heard);
    if (arguments->is_ranking) pack_ranking_keywords(packer, arguments->heard);
    if (arguments->no_dictation) pack_flag(packer, "allow_dictation", false);
    if (arguments->text_key) pack_text_field(packer, arguments->text_key, arguments->text);
    if (arguments->spoken) pack_flag(packer, "spoken", *arguments->spoken);
    if (arguments->list_key) dashreply_rpc_pack_list(packer, arguments->list_key, arguments->list);
}

static dashreply_error request_result(dashreply_client *client, const char *method, const call_arguments *arguments,
                                      dashreply_result *result) {
    msgpack_object response;
    dashreply_error error = dashreply_session_call(client, method, pack_arguments, arguments, &response);
    if (!error) error = dashreply_read_result(client, response, result);
    if (error) dashreply_clear_result(result);
    return error;
}

dashreply_error dashreply_suggest(dashreply_client *client, const dashreply_heard *heard, dashreply_result *result) {
    call_arguments arguments = {.heard = heard, .is_ranking = true};
    return request_result(client, "suggest", &arguments, result);
}

dashreply_error dashreply_rerank(dashreply_client *client, const dashreply_heard *heard, dashreply_texts candidates,
                                 dashreply_result *result) {
    call_arguments arguments = {.heard = heard, .is_ranking = true, .list_key = "candidates", .list = candidates};
    return request_result(client, "rerank", &arguments, result);
}

dashreply_error dashreply_complete(dashreply_client *client, const dashreply_heard *heard,
                                   const dashreply_suggestion *suggestion, dashreply_result *result) {
    call_arguments arguments = {.heard = heard,
                                .no_dictation = heard->no_dictation,
                                .text_key = "template",
                                .text = suggestion->template_text,
                                .list_key = "slots",
                                .list = {suggestion->slots, suggestion->slot_count}};
    return request_result(client, "complete", &arguments, result);
}

dashreply_error dashreply_pick(dashreply_client *client, const dashreply_heard *heard, dashreply_texts offered,
                               dashreply_answer *answer) {
    call_arguments arguments = {.heard = heard, .list_key = "offered", .list = offered};
    msgpack_object response;
    *answer = (dashreply_answer){.action = DASHREPLY_UNCLEAR};
    dashreply_error error = dashreply_session_call(client, "pick", pack_arguments, &arguments, &response);
    return error ? error : dashreply_read_answer(client, response, offered.count, answer);
}

dashreply_error dashreply_refine(dashreply_client *client, const char *text, bool spoken, char *refined, size_t size) {
    call_arguments arguments = {.text_key = "text", .text = text, .spoken = &spoken};
    msgpack_object response;
    dashreply_error error = dashreply_session_call(client, "refine", pack_arguments, &arguments, &response);
    if (!error) error = dashreply_read_text(client, dashreply_rpc_get_field(response, "text"), refined, size);
    if (error && size) refined[0] = '\0';
    return error;
}

static void pack_dialogue(msgpack_packer *packer, const void *context) {
    const dashreply_dialogue *dialogue = context;
    msgpack_pack_map(packer, 4);
    pack_text_field(packer, "dialogue_id", dialogue->dialogue_id);
    pack_flag(packer, "allow_dictation", !dialogue->no_dictation);
    dashreply_rpc_pack_text(packer, "incoming_message");
    msgpack_pack_array(packer, dialogue->message_count);
    for (size_t index = 0; index < dialogue->message_count; index++) {
        msgpack_pack_map(packer, 2);
        pack_text_field(packer, "sender", dialogue->messages[index].sender);
        pack_text_field(packer, "text", dialogue->messages[index].text);
    }
    dashreply_rpc_pack_text(packer, "prompts");
    msgpack_pack_map(packer, dialogue->prompt_count);
    for (size_t index = 0; index < dialogue->prompt_count; index++)
        pack_text_field(packer, dialogue->prompts[index].name, dialogue->prompts[index].text);
}

typedef struct {
    const char *state;
    const dashreply_input *input;
} turn_arguments;

static void pack_turn(msgpack_packer *packer, const void *context) {
    const turn_arguments *arguments = context;
    const dashreply_input *input = arguments->input;
    bool has_index = !input->heard && input->button.action == DASHREPLY_CHOICE;
    int input_key_count =
        input->heard ? count_hypotheses_keys(input->heard) + count_ranking_keys(input->heard) : 1 + has_index;
    msgpack_pack_map(packer, (size_t)(2 + input_key_count + (input->candidates.count > 0)));
    pack_text_field(packer, "state", arguments->state);
    pack_flag(packer, "prompt_interrupted", input->prompt_interrupted);
    if (input->candidates.count) dashreply_rpc_pack_list(packer, "candidates", input->candidates);
    if (input->heard) {
        pack_hypotheses(packer, input->heard);
        pack_ranking_keywords(packer, input->heard);
        return;
    }
    pack_text_field(packer, "action", dashreply_get_action_name(input->button.action));
    if (has_index) {
        dashreply_rpc_pack_text(packer, "index");
        msgpack_pack_uint64(packer, input->button.index);
    }
}

dashreply_error dashreply_start_dialogue(dashreply_client *client, const dashreply_dialogue *dialogue,
                                         dashreply_turn *turn) {
    msgpack_object response;
    memset(turn, 0, offsetof(dashreply_turn, storage));
    turn->prompt = "";
    dashreply_error error = dashreply_session_call(client, "start_dialogue", pack_dialogue, dialogue, &response);
    return error ? error : dashreply_read_turn(client, response, turn);
}

dashreply_error dashreply_advance_dialogue(dashreply_client *client, const dashreply_input *input,
                                           dashreply_turn *turn) {
    turn_arguments arguments = {turn->state, input};
    msgpack_object response;
    dashreply_error error = dashreply_session_call(client, "advance_dialogue", pack_turn, &arguments, &response);
    return error ? error : dashreply_read_turn(client, response, turn);
}
