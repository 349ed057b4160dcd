"""Registration to SMPL and SMPL-X."""
