"""The HTTP server and its workers. Rules live in these modules, and `routes` only parses and answers."""
