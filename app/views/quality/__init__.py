"""The quality page: accuracy by session, the heatmap, a test set and doubtful examples."""
