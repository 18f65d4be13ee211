"""What tables, other tools' exports and masks say about pictures, all as the same rows."""
