/* Internal: validates the daemon's results and copies them into the caller's structures. */
#ifndef DASHREPLY_RESPONSE_H
#define DASHREPLY_RESPONSE_H

#include "rpc.h"

void dashreply_clear_result(dashreply_result *result);
dashreply_error dashreply_read_result(dashreply_client *client, msgpack_object map, dashreply_result *result);

/* `answer` is written only on success. */
dashreply_error dashreply_read_answer(dashreply_client *client, msgpack_object map, size_t offered_count,
                                      dashreply_answer *answer);

/* `turn` is written only on success. */
dashreply_error dashreply_read_turn(dashreply_client *client, msgpack_object map, dashreply_turn *turn);

/* Returns the protocol's name for `action`, or an empty string. */
const char *dashreply_get_action_name(dashreply_action action);

/* Copies the string `value` into `text`, which has `size` bytes. */
dashreply_error dashreply_read_text(dashreply_client *client, msgpack_object value, char *text, size_t size);

#endif
