/* Internal: reconnection, retries and the name lists. */
#ifndef DASHREPLY_SESSION_H
#define DASHREPLY_SESSION_H

#include "rpc.h"

/* Executes one call within the client's timeout. `result` is valid until the next call. */
dashreply_error dashreply_session_call(dashreply_client *client, const char *method, rpc_pack_arguments *pack_arguments,
                                       const void *context, msgpack_object *result);

#endif
