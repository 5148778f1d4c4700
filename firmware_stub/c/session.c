/* The daemon keeps name lists per connection, and long ones take longer to index than a call's timeout. So they are
 * sent on a second connection, which replaces the active one when the daemon has accepted them. */
#include "session.h"

#include <string.h>

enum { ZONE_BYTES = 8192 };

static void pack_names(msgpack_packer *packer, const void *context) {
    const dashreply_client *client = context;
    msgpack_pack_map(packer, 2);
    dashreply_rpc_pack_list(packer, "contacts", client->contacts);
    dashreply_rpc_pack_list(packer, "places", client->places);
}

static bool has_names(const dashreply_client *client) {
    return client->contacts.count || client->places.count;
}

/* Sends the lists unless they are pending already, and waits for the response until `until_ms`. */
static dashreply_error load_names(dashreply_client *client, int64_t until_ms) {
    msgpack_object ignored;
    dashreply_error error = DASHREPLY_OK;
    if (client->pending.descriptor < 0) {
        error = dashreply_rpc_connect(client, &client->pending);
        if (!error) error = dashreply_rpc_send(client, &client->pending, "with_names", pack_names, client);
    }
    if (error) return error;
    if (!dashreply_rpc_wait_readable(&client->pending, until_ms))
        return dashreply_rpc_set_error(client, DASHREPLY_TIMEOUT, "the daemon is still indexing the names");
    error = dashreply_rpc_receive(client, &client->pending, &ignored);
    if (!error) {
        dashreply_connection replaced = client->active;
        client->active = client->pending;
        client->pending = replaced;
    }
    dashreply_rpc_disconnect(&client->pending);
    return error;
}

/* Opens the active connection if necessary. The names get up to half of the timeout, and never fail the call. */
static dashreply_error prepare_connection(dashreply_client *client) {
    bool is_new = client->active.descriptor < 0;
    if (is_new && client->pending.descriptor < 0)
        client->names_error = has_names(client) ? DASHREPLY_UNAVAILABLE : DASHREPLY_OK;
    if (client->names_error && client->names_error != DASHREPLY_REFUSED) {
        dashreply_error error = is_new ? dashreply_rpc_connect(client, &client->active) : DASHREPLY_OK;
        if (error) return error;
        /* A call waits for the names only if it sends them; later calls just check for the response. */
        int64_t now_ms = dashreply_rpc_get_time_ms();
        bool is_sent = client->pending.descriptor >= 0;
        client->names_error = load_names(client, is_sent ? now_ms : now_ms + (client->deadline_ms - now_ms) / 2);
    }
    return client->active.descriptor < 0 ? dashreply_rpc_connect(client, &client->active) : DASHREPLY_OK;
}

/* Every call is idempotent, so one whose connection is lost is retried on a new one until the deadline. */
dashreply_error dashreply_session_call(dashreply_client *client, const char *method, rpc_pack_arguments *pack_arguments,
                                       const void *context, msgpack_object *result) {
    dashreply_error error;
    client->deadline_ms = dashreply_rpc_get_time_ms() + client->timeout_ms;
    for (bool is_first_attempt = true;; is_first_attempt = false) {
        error = prepare_connection(client);
        if (!error) error = dashreply_rpc_send(client, &client->active, method, pack_arguments, context);
        if (!error) error = dashreply_rpc_receive(client, &client->active, result);
        if (error != DASHREPLY_UNAVAILABLE || !(is_first_attempt || dashreply_rpc_wait_to_retry(client))) break;
    }
    if (!error) client->message[0] = '\0';
    return error;
}

dashreply_error dashreply_with_names(dashreply_client *client, dashreply_texts contacts, dashreply_texts places) {
    dashreply_texts previous_contacts = client->contacts, previous_places = client->places;
    dashreply_error error;
    client->contacts = contacts;
    client->places = places;
    client->deadline_ms = dashreply_rpc_get_time_ms() + client->timeout_ms;
    dashreply_rpc_disconnect(&client->active); /* frees the previous lists, which count towards the daemon's limit */
    dashreply_rpc_disconnect(&client->pending);
    do error = load_names(client, client->deadline_ms);
    while (error == DASHREPLY_UNAVAILABLE && dashreply_rpc_wait_to_retry(client));
    client->names_error = error;
    if (error == DASHREPLY_REFUSED) { /* the next call sends the previous lists again */
        client->contacts = previous_contacts;
        client->places = previous_places;
    }
    if (!error) client->message[0] = '\0';
    return error;
}

bool dashreply_open(dashreply_client *client, const char *path, int timeout_ms) {
    memset(client, 0, sizeof *client);
    client->path = path;
    client->timeout_ms = timeout_ms;
    client->active.descriptor = client->pending.descriptor = -1;
    client->zone = msgpack_zone_new(ZONE_BYTES);
    return client->zone != NULL;
}

void dashreply_close(dashreply_client *client) {
    dashreply_rpc_disconnect(&client->active);
    dashreply_rpc_disconnect(&client->pending);
    msgpack_zone_free(client->zone);
    client->zone = NULL;
}
