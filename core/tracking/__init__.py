"""Dense pose for its own sake: everyone in a photo, and people followed through a video."""
