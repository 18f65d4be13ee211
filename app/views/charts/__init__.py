"""The accuracy chart and the heatmap."""
