"""Which class each picture belongs to, from its folders or from a table."""
