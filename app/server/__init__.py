"""The local endpoint: a picture in, `classify`'s row out. It uses only the facade."""
