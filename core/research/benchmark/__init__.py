"""Running several methods through one protocol, and reporting on them."""
