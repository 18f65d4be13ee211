"""Finding every object in a picture. The head then names each."""
