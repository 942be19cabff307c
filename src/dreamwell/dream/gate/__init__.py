"""The gate: the one check that a proposal must pass to become a change."""
