"""OpenTelemetry's traces of GenAI: from a file to spans, to calls of a model, to conversations."""
