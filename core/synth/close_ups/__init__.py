"""Close-ups of faces and hands, with their landmarks."""
