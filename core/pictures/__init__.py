"""Pictures of an avatar, and of what the networks found."""
