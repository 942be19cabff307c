"""The ways in which the audit holds a claim against the record, one a file."""
