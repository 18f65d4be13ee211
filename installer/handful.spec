# PyInstaller runs this file. `build.py` is the way in.
from installer.freezing import describe

describe()
