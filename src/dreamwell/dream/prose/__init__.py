"""Reading prose by rule: its sentences, literals and subjects, and what kind of statement it is."""
