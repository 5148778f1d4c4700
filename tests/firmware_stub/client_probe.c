/* Executes the call named on each line of standard input, and prints the outcome: client_probe SOCKET TIMEOUT_MS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dashreply.h"

enum { MAX_NAMES = 10000 };

static dashreply_client client;
static dashreply_result result;

static dashreply_error set_many_names(size_t count) {
    static const char *names[MAX_NAMES + 1];
    for (size_t index = 0; index <= MAX_NAMES; index++) names[index] = index ? "Bartholomew Featherstonehaugh" : "Shaun";
    return dashreply_with_names(&client, (dashreply_texts){names, count}, (dashreply_texts){NULL, 0});
}

/* Outputs the turn's phase, dialogue id, last group, offer count, and confirmed text or prompt. */
static dashreply_error take_turn(const char *name, const char *text, dashreply_input input, char *output, size_t size) {
    static dashreply_turn turn;
    dashreply_message thread[] = {{"Sam", "hello"}, {NULL, text}};
    dashreply_prompt prompt = {"confirm", "{text} OK?"};
    dashreply_dialogue dialogue = {.messages = thread, .message_count = 2, .dialogue_id = "d7", .prompts = &prompt,
                                   .prompt_count = 1, .no_dictation = true};
    if (!strcmp(name, "button")) input = (dashreply_input){.button = {(dashreply_action)atoi(text), 0}};
    if (strcmp(name, "search")) input.candidates.count = 0;
    input.prompt_interrupted = !strcmp(name, "interrupted");
    dashreply_error error = strcmp(name, "start") ? dashreply_advance_dialogue(&client, &input, &turn)
                                                  : dashreply_start_dialogue(&client, &dialogue, &turn);
    const dashreply_suggestion *confirmed = &turn.confirmed_suggestion;
    const char *group = confirmed->part_count ? confirmed->parts[1].group : confirmed->group;
    snprintf(output, size, "%d %s %s %zu %s", (int)turn.phase, turn.dialogue_id ? turn.dialogue_id : "-",
             group ? group : "-", turn.offer_count, turn.confirmed_text ? turn.confirmed_text : turn.prompt);
    return error;
}

static dashreply_error execute_call(const char *name, const char *text, char *output, size_t size) {
    static const char *const contacts[] = {"Sean"}, *const candidates[] = {"Call me.", "Feed the cat."};
    const double score = -1.5;
    dashreply_heard heard = {.hypotheses = {&text, 1}, .scores = &score};
    dashreply_error error;
    if (!strncmp(name, "turn:", 5))
        return take_turn(name + 5, text, (dashreply_input){.heard = &heard, .candidates = {candidates, 2}}, output,
                         size);
    if (!strcmp(name, "names"))
        return dashreply_with_names(&client, (dashreply_texts){contacts, 1}, (dashreply_texts){NULL, 0});
    if (!strcmp(name, "latin1")) {
        static const char *const invalid_contacts[] = {"Ren\xe9"};
        return dashreply_with_names(&client, (dashreply_texts){invalid_contacts, 1}, (dashreply_texts){NULL, 0});
    }
    if (!strcmp(name, "names_error")) return client.names_error;
    if (!strcmp(name, "many")) return set_many_names((size_t)atoi(text));
    if (!strcmp(name, "refine")) return dashreply_refine(&client, text, false, output, 12);
    if (!strcmp(name, "pick")) {
        dashreply_answer answer;
        error = dashreply_pick(&client, &heard, (dashreply_texts){candidates, 2}, &answer);
        snprintf(output, size, "%d %zu", (int)answer.action, answer.index);
        return error;
    }
    if (!strcmp(name, "complete_approved")) {
        dashreply_suggestion suggestion = {.template_text = "I'm with <name>.", .slot_count = 1};
        heard.no_dictation = true;
        error = dashreply_complete(&client, &heard, &suggestion, &result);
        snprintf(output, size, "%s", result.count && result.suggestions[0].text ? result.suggestions[0].text : "empty");
        return error;
    }
    if (!strcmp(name, "silence")) heard.no_speech_probability = 0.9;
    if (!strcmp(name, "approved")) heard.no_dictation = true;
    if (!strcmp(name, "whisper")) heard = (dashreply_heard){.recogniser = name, .payload = text};
    error = strcmp(name, "rerank") ? dashreply_suggest(&client, &heard, &result)
                                   : dashreply_rerank(&client, &heard, (dashreply_texts){candidates, 2}, &result);
    if (!strcmp(name, "offers") || !strcmp(name, "approved")) {
        const dashreply_suggestion *first = dashreply_get_offered_suggestion(&result, 0);
        snprintf(output, size, "%s;%s;%s", result.offer_count ? result.offers[0] : "",
                 !first ? "none" : first->part_count == 2 ? first->parts[1].text : "whole",
                 result.dictation ? result.dictation : "");
        return error;
    }
    snprintf(output, size, "%s", result.count ? result.suggestions[0].prompt : "");
    return error;
}

int main(int argc, char **argv) {
    static const char *const errors[] = {"ok", "unavailable", "timeout", "refused", "too long", "bad reply"};
    char line[2048], output[2048];
    if (argc != 3 || !dashreply_open(&client, argv[1], atoi(argv[2]))) return 2;
    while (fgets(line, sizeof line, stdin)) {
        const char *name = strtok(line, " \n"), *text = strtok(NULL, "\n");
        output[0] = '\0';
        dashreply_error error = execute_call(name, text, output, sizeof output);
        printf("%s|%s|%s\n", errors[error], output, client.message);
        fflush(stdout);
    }
    dashreply_close(&client);
    return 0;
}
