"""What every part uses: arrays, names, places, and the records that Handful gives back."""
