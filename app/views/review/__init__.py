"""Working through many images: review, evaluate and the camera."""
