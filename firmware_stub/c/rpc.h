/* Internal: msgpack-rpc over a Unix socket. Every wait ends at the client's `deadline_ms`. */
#ifndef DASHREPLY_RPC_H
#define DASHREPLY_RPC_H

#include <msgpack.h>

#include "dashreply.h"

#if MSGPACK_VERSION_MAJOR * 100 + MSGPACK_VERSION_MINOR < 303
#error "msgpack-c 3.3 or later is required"
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Packs the map of a call's keyword arguments. It runs again if the call is retried on a new connection. */
typedef void rpc_pack_arguments(msgpack_packer *packer, const void *context);

/* The time on a monotonic clock. */
int64_t dashreply_rpc_get_time_ms(void);

/* Sleeps briefly before a retry. Returns false, without sleeping, if the deadline is too close. */
bool dashreply_rpc_wait_to_retry(const dashreply_client *client);

/* Retries until the deadline. */
dashreply_error dashreply_rpc_connect(dashreply_client *client, dashreply_connection *connection);
void dashreply_rpc_disconnect(dashreply_connection *connection);

/* These two disconnect after any error but DASHREPLY_REFUSED. `result` is valid until the next send or receive. */
dashreply_error dashreply_rpc_send(dashreply_client *client, dashreply_connection *connection, const char *method,
                                   rpc_pack_arguments *pack_arguments, const void *context);
dashreply_error dashreply_rpc_receive(dashreply_client *client, dashreply_connection *connection,
                                      msgpack_object *result);

/* Returns whether `connection` becomes readable before `until_ms`. */
bool dashreply_rpc_wait_readable(const dashreply_connection *connection, int64_t until_ms);

/* Stores `message` in the client, and returns `error`. */
dashreply_error dashreply_rpc_set_error(dashreply_client *client, dashreply_error error, const char *message);

/* NULL is packed as nil. */
void dashreply_rpc_pack_text(msgpack_packer *packer, const char *text);

/* Packs `key`, then `texts` as an array. */
void dashreply_rpc_pack_list(msgpack_packer *packer, const char *key, dashreply_texts texts);

bool dashreply_rpc_equals_text(msgpack_object value, const char *text);

/* Returns the value of `key` in `map`, or nil. */
msgpack_object dashreply_rpc_get_field(msgpack_object map, const char *key);

#endif
