"""Dreaming with a model: what it is shown, what it may answer, and the order of its passes."""
