"""Dreams: passes propose, the gate decides, a person accepts."""
