"""Working through many images."""
