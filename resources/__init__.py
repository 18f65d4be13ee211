"""Icons, the backbone catalogue and the bundled base models."""

from pathlib import Path

ROOT = Path(__file__).parent
