"""Who the avatar is of: which of the networks' boxes hold people, which way is up, and who matches another photo."""
