"""`python -m dashreply`, for an install that has no scripts."""

from dashreply.cli import main

raise SystemExit(main())
