"""Inspection: how far a part lies from the good ones, and the verdict that this earns."""
