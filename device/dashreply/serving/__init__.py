"""The daemon: msgpack-rpc on a Unix socket, and a client for it."""
