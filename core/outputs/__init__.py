"""Results on their way out. `outputs.py` is the door, as `project.outputs`.

A new kind of table is an entry of `tables.FORMATS`, from which the command line and the window make
their choices. Any other output is a module here, and a method of `Outputs`.
"""
