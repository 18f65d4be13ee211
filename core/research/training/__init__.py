"""Backbones from scratch: pre-training and meta-training."""
