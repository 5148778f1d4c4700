"""Tokenisation, numbers, stemming and the English word lists."""
