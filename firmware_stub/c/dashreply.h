/* A C99 client for `dashreply serve`. All text is UTF-8. One client serves one thread at a time. */
#ifndef DASHREPLY_H
#define DASHREPLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DASHREPLY_SUGGESTIONS 3
#define DASHREPLY_OFFERS 3
#define DASHREPLY_PARTS 2
#define DASHREPLY_SLOTS 8
#define DASHREPLY_RESULT_BYTES 16384  /* for all the strings of one result */
#define DASHREPLY_TURN_BYTES 32768    /* for all the strings of one turn, with its state */
#define DASHREPLY_BUFFER_BYTES 262144 /* for one response; a request of any size is sent in chunks */

typedef enum {
    DASHREPLY_OK,
    DASHREPLY_UNAVAILABLE, /* no daemon could be reached before the timeout */
    DASHREPLY_TIMEOUT,     /* the daemon did not respond in time */
    DASHREPLY_REFUSED,     /* the daemon returned an error, such as for an argument that exceeds a limit */
    DASHREPLY_TOO_LONG,    /* the result does not fit its buffer; nothing is ever truncated */
    DASHREPLY_BAD_REPLY
} dashreply_error;

typedef enum {
    DASHREPLY_NO_SPEECH,
    DASHREPLY_NO_MATCH,
    DASHREPLY_CHOOSE,
    DASHREPLY_INCOMPLETE,
    DASHREPLY_SURE
} dashreply_status;

typedef enum {
    DASHREPLY_UNCLEAR,
    DASHREPLY_CHOICE,
    DASHREPLY_YES,
    DASHREPLY_NO,
    DASHREPLY_CANCEL,
    DASHREPLY_REPEAT
} dashreply_action;

typedef struct {
    const char *const *items;
    size_t count;
} dashreply_texts;

/* The recogniser's result: either hypotheses, or its name and its native output. Leave the rest zero. */
typedef struct {
    dashreply_texts hypotheses;   /* best first */
    const double *scores;         /* NULL, or one for each hypothesis: on a log scale, higher is better */
    double no_speech_probability; /* 0 if unknown; complete and pick do not use it */
    const char *recogniser;       /* such as "vosk" */
    const char *payload;          /* its JSON, or Kaldi's lines */
    bool no_dictation;            /* allow_dictation=False, so only approved text is offered */
} dashreply_heard;

typedef struct dashreply_suggestion {
    const char *text;   /* ready to send; NULL while a slot is empty */
    const char *prompt; /* always speakable: the text, or a question for the first empty slot */
    const char *template_text;
    const char *id, *group;             /* NULL for a candidate that is not in the bundle */
    const char *slots[DASHREPLY_SLOTS]; /* NULL for an empty slot */
    size_t slot_count;
    double confidence;
    const struct dashreply_suggestion *parts; /* the replies that it joins, if the driver said two */
    size_t part_count;
} dashreply_suggestion;

/* Its strings point into its own storage, so pass it by address and do not copy it. */
typedef struct {
    dashreply_status status;
    const char *heard; /* the top hypothesis */
    dashreply_suggestion suggestions[DASHREPLY_SUGGESTIONS];
    size_t count;
    const char *dictation;                /* the driver's own words, ready to send; NULL if there is none */
    const char *offers[DASHREPLY_OFFERS]; /* the texts to read out, in order, and to pass to dashreply_pick */
    size_t offer_count;
    dashreply_suggestion part_storage[DASHREPLY_SUGGESTIONS][DASHREPLY_PARTS];
    char storage[DASHREPLY_RESULT_BYTES];
} dashreply_result;

typedef struct {
    dashreply_action action;
    size_t index; /* from 0; only for DASHREPLY_CHOICE */
} dashreply_answer;

typedef enum {
    DASHREPLY_CANCELLED,
    DASHREPLY_CONFIRMED,
    DASHREPLY_LISTENING,
    DASHREPLY_CHOOSING,
    DASHREPLY_FILLING,
    DASHREPLY_CONFIRMING
} dashreply_phase;

typedef struct {
    const char *sender; /* NULL if unknown */
    const char *text;
} dashreply_message;

typedef struct {
    const char *name, *text; /* see docs/dialogue.md */
} dashreply_prompt;

/* The start of a dialogue. Any field may be left zero. */
typedef struct {
    const dashreply_message *messages; /* to read out, oldest first */
    size_t message_count;
    const char *dialogue_id;         /* returned in every turn */
    const dashreply_prompt *prompts; /* replacements for the car's prompts */
    size_t prompt_count;
    bool no_dictation; /* allow_dictation=False, for the whole dialogue */
} dashreply_dialogue;

/* The driver's turn: speech, or else a button. */
typedef struct {
    const dashreply_heard *heard; /* with no hypotheses for a timeout; NULL for `button` */
    dashreply_answer button;
    dashreply_texts candidates; /* if there are any, they replace the catalogue for this turn */
    bool prompt_interrupted;    /* the last prompt was cut off, so it is repeated and a yes confirms nothing */
} dashreply_input;

/* Its strings point into its own storage, so pass it by address and do not copy it. Too large for a small stack. */
typedef struct {
    dashreply_phase phase;
    const char *prompt; /* what the car says now; empty while it waits */
    const char *offers[DASHREPLY_OFFERS];
    size_t offer_count;
    const char *confirmed_text;                /* the text to send; NULL unless the phase is DASHREPLY_CONFIRMED */
    dashreply_suggestion confirmed_suggestion; /* all zero unless a reply of the catalogue was confirmed */
    const char *state;                         /* NULL when the dialogue is over */
    const char *dialogue_id;
    dashreply_suggestion part_storage[DASHREPLY_PARTS];
    char storage[2][DASHREPLY_TURN_BYTES]; /* used alternately, so that a failed call leaves the turn intact */
} dashreply_turn;

typedef struct {
    int descriptor;
    uint32_t request_id;
} dashreply_connection;

/* Too large for a small stack: make it static. Only the first two fields are public. */
typedef struct {
    char message[256];           /* why the last call failed; it never contains message text */
    dashreply_error names_error; /* DASHREPLY_OK if the name lists are in effect; otherwise why not */
    const char *path;
    int timeout_ms;
    int64_t deadline_ms;
    dashreply_connection active, pending;
    dashreply_texts contacts, places;
    struct msgpack_zone *zone;
    char buffer[DASHREPLY_BUFFER_BYTES];
} dashreply_client;

/* Connects on the first call, and again whenever the connection is lost. No call takes longer than `timeout_ms`,
 * reconnection included. `path` must outlive the client. Returns false if out of memory. */
bool dashreply_open(dashreply_client *client, const char *path, int timeout_ms);
void dashreply_close(dashreply_client *client);

/* The lists are not copied. They are sent again on each new connection, so keep them until they are replaced.
 * After DASHREPLY_REFUSED the previous lists stay. After any other error the new ones take effect as soon as the
 * daemon has accepted them; other calls work meanwhile, and also if it rejects them. See `names_error`. */
dashreply_error dashreply_with_names(dashreply_client *client, dashreply_texts contacts, dashreply_texts places);

/* After an error, a result is DASHREPLY_NO_SPEECH with no suggestions or offers, an answer is DASHREPLY_UNCLEAR, and
 * a text is empty. `dashreply_complete` may be given a suggestion of the result that it fills. */
dashreply_error dashreply_suggest(dashreply_client *client, const dashreply_heard *heard, dashreply_result *result);
dashreply_error dashreply_rerank(dashreply_client *client, const dashreply_heard *heard, dashreply_texts candidates,
                                 dashreply_result *result);
dashreply_error dashreply_complete(dashreply_client *client, const dashreply_heard *heard,
                                   const dashreply_suggestion *suggestion, dashreply_result *result);
dashreply_error dashreply_pick(dashreply_client *client, const dashreply_heard *heard, dashreply_texts offered,
                               dashreply_answer *answer);
dashreply_error dashreply_refine(dashreply_client *client, const char *text, bool spoken, char *refined, size_t size);

/* Returns the suggestion whose prompt is `result->offers[index]`, or NULL if that offer is the dictation. */
const dashreply_suggestion *dashreply_get_offered_suggestion(const dashreply_result *result, size_t index);

/* After an error, `dashreply_start_dialogue` leaves a turn that is DASHREPLY_CANCELLED with an empty prompt.
 * `dashreply_advance_dialogue` replaces `turn` with the next one, or leaves it unchanged, so it may be called again. */
dashreply_error dashreply_start_dialogue(dashreply_client *client, const dashreply_dialogue *dialogue,
                                         dashreply_turn *turn);
dashreply_error dashreply_advance_dialogue(dashreply_client *client, const dashreply_input *input,
                                           dashreply_turn *turn);

#ifdef __cplusplus
}
#endif

#endif
