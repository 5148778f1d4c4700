# Builds the client as a static library, and the example voice loop. Needs msgpack-c 3.3 or later (Debian:
# libmsgpack-dev); for one in a prefix of its own, set PKG_CONFIG_PATH.
BUILD ?= build
CFLAGS ?= -O2
STRICT := -std=c99 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
PKG_CONFIG ?= pkg-config
# The package and the library were renamed in release 6. -isystem exempts its headers from STRICT.
query_msgpack = $(shell $(PKG_CONFIG) $(1) msgpack-c 2>/dev/null || $(PKG_CONFIG) $(1) msgpack 2>/dev/null || echo $(2))
MSGPACK_CFLAGS ?= $(patsubst -I%,-isystem %,$(call query_msgpack,--cflags))
MSGPACK_LIBS ?= $(call query_msgpack,--libs,-lmsgpackc)
PROGRAM ?= voice_loop.c

$(BUILD)/$(notdir $(PROGRAM:.c=)): $(PROGRAM) $(BUILD)/libdashreply.a
	$(CC) $(STRICT) -I. $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MSGPACK_LIBS)

$(BUILD)/libdashreply.a: $(patsubst %,$(BUILD)/%.o,dashreply response rpc session)
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c $(wildcard *.h)
	@mkdir -p $(BUILD)
	$(CC) $(STRICT) $(MSGPACK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: check-msgpack clean
check-msgpack:
	$(CC) $(MSGPACK_CFLAGS) $(CPPFLAGS) -fsyntax-only -x c rpc.h

clean:
	$(RM) $(BUILD)/*.o $(BUILD)/libdashreply.a $(BUILD)/$(notdir $(PROGRAM:.c=))
