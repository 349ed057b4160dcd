"""What is worn over the body, and where it lies in the texture."""
