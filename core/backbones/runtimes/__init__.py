"""Running a network on the CPU or a GPU."""
