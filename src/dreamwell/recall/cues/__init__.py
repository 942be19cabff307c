"""Cues: the moments at which a lesson is put in front of the agent.

The hook and the replay both go through this package, so what is measured is what runs. It keeps to the
standard library.
"""
