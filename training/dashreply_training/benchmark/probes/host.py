"""A minimal API host for the bundle at argv[1]. Each input line is a JSON [method, arguments] call."""

import json
import sys

from dashreply import Engine

engine = Engine.load(sys.argv[1])
for line in sys.stdin:
    method, arguments = json.loads(line)
    getattr(engine, method)(**arguments)
    print(flush=True)
