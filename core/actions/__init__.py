"""The steps behind `Project`: each takes what is stored and gives back a result or a change."""
