"""One turn's context: a profile, and the facts and turns that bear on a question. Start in `assembly`."""
