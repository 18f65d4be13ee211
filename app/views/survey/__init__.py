"""The Totals page: a review counted by class, site and time."""
