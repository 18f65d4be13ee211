"""Data sets as researchers have them, and the protocol that splits them into sessions."""
