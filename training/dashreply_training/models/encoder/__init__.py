"""Fits the sentence encoder: fine-tunes MiniLM on replies, then distils it into a student robust to ASR errors."""
