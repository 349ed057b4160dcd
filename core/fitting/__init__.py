"""Body and clothes, fitted to what the networks found."""
