/* An example voice loop. Standard input stands in for the messages and the recogniser, and standard output for the
 * synthesiser and the phone: replace `hear`, `say` and `send_reply` with yours. Nothing is sent without a yes.
 *
 *     voice_loop SOCKET [CONTACT ...]
 *
 * A line is an incoming text; the lines after it are the driver's turns, with hypotheses separated by "|". */
#include <stdio.h>
#include <string.h>

#include "dashreply.h"

enum { TIMEOUT_MS = 5000, LINE_BYTES = 4096, MAX_HYPOTHESES = 10 };

static dashreply_client client;

static void say(const char *text) {
    if (*text) printf("car: %s\n", text);
    fflush(stdout);
}

static void send_reply(const char *text) {
    printf("sent: %s\n", text);
    fflush(stdout);
}

/* Returns false at the end of the input. An overlong line is read as empty, since truncation may change its meaning. */
static bool read_line(char line[LINE_BYTES]) {
    size_t length = 0;
    int character;
    while ((character = getchar()) != EOF && character != '\n')
        if (character != '\r' && length < LINE_BYTES) line[length++] = (char)character;
    line[length < LINE_BYTES ? length : 0] = '\0';
    return character != EOF || length > 0;
}

/* `heard` is valid until the next call. */
static bool hear(dashreply_heard *heard) {
    static char line[LINE_BYTES];
    static const char *hypotheses[MAX_HYPOTHESES];
    size_t count = 0;
    if (!read_line(line)) return false;
    for (char *text = strtok(line, "|"); text && count < MAX_HYPOTHESES; text = strtok(NULL, "|"))
        hypotheses[count++] = text;
    *heard = (dashreply_heard){.hypotheses = {hypotheses, count}};
    return true;
}

static bool check_success(dashreply_error error) {
    if (error) fprintf(stderr, "voice_loop: %s\n", client.message);
    return !error;
}

static void run_dialogue(const char *incoming_text) {
    static dashreply_turn turn;
    dashreply_message message = {.text = incoming_text};
    dashreply_dialogue dialogue = {.messages = &message, .message_count = 1};
    dashreply_heard heard;
    bool is_ok = check_success(dashreply_start_dialogue(&client, &dialogue, &turn));
    while (is_ok) {
        say(turn.prompt);
        if (turn.confirmed_text) send_reply(turn.confirmed_text);
        if (!turn.state) return;
        is_ok = hear(&heard) &&
                check_success(dashreply_advance_dialogue(&client, &(dashreply_input){.heard = &heard}, &turn));
    }
    say("Nothing was sent.");
}

int main(int argc, char **argv) {
    static char message[LINE_BYTES];
    if (argc < 2) {
        fputs("usage: voice_loop SOCKET [CONTACT ...]\n", stderr);
        return 2;
    }
    dashreply_texts contacts = {(const char *const *)argv + 2, (size_t)argc - 2}, places = {NULL, 0};
    if (!dashreply_open(&client, argv[1], TIMEOUT_MS)) return 2;
    dashreply_error error = dashreply_with_names(&client, contacts, places);
    bool is_connected = check_success(error) || error != DASHREPLY_UNAVAILABLE; /* replies work without the names */
    while (is_connected && read_line(message)) run_dialogue(message);
    dashreply_close(&client);
    return is_connected ? 0 : 2;
}
