"""The dialogue manager, and the parsing of the driver's answers."""
