"""Measuring what memory, dreams and a wiki are worth to an agent."""
