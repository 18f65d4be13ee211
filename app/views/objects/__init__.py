"""Boxing the objects of a picture, wherever that is done."""
