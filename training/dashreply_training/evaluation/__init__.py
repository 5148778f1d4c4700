"""Evaluation of a bundle on labelled data, alone or against a baseline bundle."""
