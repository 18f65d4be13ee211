"""What is known of this machine's GPU without importing torch, and whose turn on it it is."""
