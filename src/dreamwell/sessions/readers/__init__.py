"""One reader for each transcript format: `recognises` a record, and `read` it into a `Reading`."""
