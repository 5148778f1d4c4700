"""A head unit simulator. It uses only the public API or the socket."""
