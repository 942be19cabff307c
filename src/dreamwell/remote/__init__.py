"""Talking to other servers: syncing with a Dreamwell server, and importing from Managed Agents."""
