"""File readers, output formatting and the command-line framework."""
