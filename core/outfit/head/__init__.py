"""The parts on the head."""
