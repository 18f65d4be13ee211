"""The parts that pages are built from. None of them knows about projects."""
