import pytest

from handful.core.project import Project
from handful.core.review import reading, running


@pytest.fixture
def project(two_colours):
    with Project.open(two_colours) as opened:
        yield opened


@pytest.fixture
def embedded(monkeypatch):
    """The paths that the review reads, four to a batch, each batch saved at once."""
    paths, embed_sources = [], reading.embed_sources

    def spy(backbone, sources, job, **options):
        for start in range(0, len(sources), 4):
            paths.extend(source.path for source in sources[start : start + 4])
            yield from embed_sources(backbone, sources[start : start + 4], job, **options)

    monkeypatch.setattr(reading, "embed_sources", spy)
    monkeypatch.setattr(running, "SAVE_SECONDS", 0)
    monkeypatch.setattr(running, "FIRST_SAVE_SECONDS", 0)
    return paths
