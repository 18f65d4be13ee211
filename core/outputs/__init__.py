"""Results on their way out: tables, sorted folders and the report."""
