#define _POSIX_C_SOURCE 200809L

#include "rpc.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { REQUEST = 0, RESPONSE = 1, RETRY_INTERVAL_MS = 20 };

/* The packer's output. It keeps the first error, so that packing needs no check at each step. */
typedef struct {
    dashreply_client *client;
    int descriptor;
    size_t buffered_bytes;
    dashreply_error error;
} output_stream;

int64_t dashreply_rpc_get_time_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now); /* a car's wall clock jumps on a GNSS fix */
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int get_remaining_ms(int64_t until_ms) {
    int64_t remaining_ms = until_ms - dashreply_rpc_get_time_ms();
    return remaining_ms > 0 ? (int)remaining_ms : 0;
}

bool dashreply_rpc_wait_to_retry(const dashreply_client *client) {
    if (get_remaining_ms(client->deadline_ms) <= RETRY_INTERVAL_MS) return false;
    poll(NULL, 0, RETRY_INTERVAL_MS);
    return true;
}

bool dashreply_rpc_wait_readable(const dashreply_connection *connection, int64_t until_ms) {
    struct pollfd watched = {.fd = connection->descriptor, .events = POLLIN};
    int ready_count;
    do ready_count = poll(&watched, 1, get_remaining_ms(until_ms));
    while (ready_count < 0 && errno == EINTR);
    return ready_count > 0;
}

dashreply_error dashreply_rpc_set_error(dashreply_client *client, dashreply_error error, const char *message) {
    snprintf(client->message, sizeof client->message, "%s", message);
    return error;
}

void dashreply_rpc_disconnect(dashreply_connection *connection) {
    if (connection->descriptor >= 0) close(connection->descriptor);
    *connection = (dashreply_connection){.descriptor = -1};
}

dashreply_error dashreply_rpc_connect(dashreply_client *client, dashreply_connection *connection) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(client->path) >= sizeof address.sun_path)
        return dashreply_rpc_set_error(client, DASHREPLY_UNAVAILABLE, "the socket's path is too long");
    memcpy(address.sun_path, client->path, strlen(client->path));
    do {
        int descriptor = connection->descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (descriptor >= 0 && connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0)
            return DASHREPLY_OK;
        snprintf(client->message, sizeof client->message, "%s: %s", address.sun_path, strerror(errno));
        dashreply_rpc_disconnect(connection);
    } while (dashreply_rpc_wait_to_retry(client));
    return DASHREPLY_UNAVAILABLE;
}

/* Called after a send or a recv that returned `byte_count` <= 0: waits until it can be retried. */
static dashreply_error wait_for_events(dashreply_client *client, int descriptor, short events, ssize_t byte_count) {
    struct pollfd watched = {.fd = descriptor, .events = events};
    if (byte_count == 0 || (errno != EAGAIN && errno != EINTR))
        return dashreply_rpc_set_error(client, DASHREPLY_UNAVAILABLE, "the connection was lost");
    int remaining_ms = get_remaining_ms(client->deadline_ms);
    if (remaining_ms == 0 || poll(&watched, 1, remaining_ms) == 0)
        return dashreply_rpc_set_error(client, DASHREPLY_TIMEOUT, "the daemon did not respond in time");
    return DASHREPLY_OK;
}

static void flush_stream(output_stream *stream) {
    for (size_t offset = 0; offset < stream->buffered_bytes && !stream->error;) {
        ssize_t byte_count =
            send(stream->descriptor, stream->client->buffer + offset, stream->buffered_bytes - offset, MSG_NOSIGNAL);
        if (byte_count > 0)
            offset += (size_t)byte_count;
        else
            stream->error = wait_for_events(stream->client, stream->descriptor, POLLOUT, byte_count);
    }
    stream->buffered_bytes = 0;
}

static int write_stream(void *context, const char *bytes, size_t length) {
    output_stream *stream = context;
    while (length > 0 && !stream->error) {
        size_t capacity = DASHREPLY_BUFFER_BYTES - stream->buffered_bytes;
        size_t chunk_length = length < capacity ? length : capacity;
        memcpy(stream->client->buffer + stream->buffered_bytes, bytes, chunk_length);
        stream->buffered_bytes += chunk_length;
        bytes += chunk_length;
        length -= chunk_length;
        if (stream->buffered_bytes == DASHREPLY_BUFFER_BYTES) flush_stream(stream);
    }
    return 0;
}

dashreply_error dashreply_rpc_send(dashreply_client *client, dashreply_connection *connection, const char *method,
                                   rpc_pack_arguments *pack_arguments, const void *context) {
    output_stream stream = {.client = client, .descriptor = connection->descriptor};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &stream, write_stream);
    msgpack_pack_array(&packer, 4);
    msgpack_pack_int(&packer, REQUEST);
    msgpack_pack_uint32(&packer, ++connection->request_id);
    dashreply_rpc_pack_text(&packer, method);
    msgpack_pack_array(&packer, 1);
    pack_arguments(&packer, context);
    flush_stream(&stream);
    if (stream.error) dashreply_rpc_disconnect(connection);
    return stream.error;
}

static bool equals_number(msgpack_object value, uint32_t number) {
    return value.type == MSGPACK_OBJECT_POSITIVE_INTEGER && value.via.u64 == number;
}

static bool is_response_to(msgpack_object message, uint32_t request_id) {
    return message.type == MSGPACK_OBJECT_ARRAY && message.via.array.size == 4 &&
           equals_number(message.via.array.ptr[0], RESPONSE) && equals_number(message.via.array.ptr[1], request_id);
}

static dashreply_error read_response(dashreply_client *client, const dashreply_connection *connection,
                                     msgpack_object *response) {
    for (size_t length = 0; length < sizeof client->buffer;) {
        ssize_t byte_count = recv(connection->descriptor, client->buffer + length, sizeof client->buffer - length, 0);
        if (byte_count <= 0) {
            dashreply_error error = wait_for_events(client, connection->descriptor, POLLIN, byte_count);
            if (error) return error;
            continue;
        }
        length += (size_t)byte_count;
        msgpack_zone_clear(client->zone);
        msgpack_unpack_return status = msgpack_unpack(client->buffer, length, NULL, client->zone, response);
        if (status == MSGPACK_UNPACK_SUCCESS && is_response_to(*response, connection->request_id)) return DASHREPLY_OK;
        if (status != MSGPACK_UNPACK_CONTINUE)
            return dashreply_rpc_set_error(client, DASHREPLY_BAD_REPLY, "the response does not match the request");
    }
    return dashreply_rpc_set_error(client, DASHREPLY_TOO_LONG, "the response exceeds DASHREPLY_BUFFER_BYTES");
}

dashreply_error dashreply_rpc_receive(dashreply_client *client, dashreply_connection *connection,
                                      msgpack_object *result) {
    msgpack_object response = {0};
    dashreply_error error = read_response(client, connection, &response);
    if (error) {
        dashreply_rpc_disconnect(connection); /* a late response must not be read as the next call's */
        return error;
    }
    *result = response.via.array.ptr[3];
    if (response.via.array.ptr[2].type == MSGPACK_OBJECT_NIL) return DASHREPLY_OK;
    msgpack_object message = dashreply_rpc_get_field(response.via.array.ptr[2], "message");
    if (message.type != MSGPACK_OBJECT_STR)
        return dashreply_rpc_set_error(client, DASHREPLY_REFUSED, "the error has no message");
    snprintf(client->message, sizeof client->message, "%.*s", (int)message.via.str.size, message.via.str.ptr);
    return DASHREPLY_REFUSED;
}

void dashreply_rpc_pack_text(msgpack_packer *packer, const char *text) {
    if (text)
        msgpack_pack_str_with_body(packer, text, strlen(text));
    else
        msgpack_pack_nil(packer);
}

void dashreply_rpc_pack_list(msgpack_packer *packer, const char *key, dashreply_texts texts) {
    dashreply_rpc_pack_text(packer, key);
    msgpack_pack_array(packer, texts.count);
    for (size_t index = 0; index < texts.count; index++) dashreply_rpc_pack_text(packer, texts.items[index]);
}

bool dashreply_rpc_equals_text(msgpack_object value, const char *text) {
    return value.type == MSGPACK_OBJECT_STR && value.via.str.size == strlen(text) &&
           memcmp(value.via.str.ptr, text, value.via.str.size) == 0;
}

msgpack_object dashreply_rpc_get_field(msgpack_object map, const char *key) {
    for (uint32_t index = 0; map.type == MSGPACK_OBJECT_MAP && index < map.via.map.size; index++)
        if (dashreply_rpc_equals_text(map.via.map.ptr[index].key, key)) return map.via.map.ptr[index].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}
