"""Downloading weights from the model hub: the only connection that Handful ever makes."""

import errno
from pathlib import Path
from typing import Any

from handful.core.backbones.downloads.weights import WEIGHTS
from handful.core.common.child import run_in_child
from handful.core.errors import HandfulError
from handful.core.jobs import Job


def download(repo: str, revision: str, title: str, job: Job) -> Path:
    """Fetch a repository's weights into the hub's cache. The file's folder is its revision."""
    stage = f"Downloading {title}"
    return run_in_child(_download, repo, revision, title, stage, stage=stage, job=job)


def _download(repo: str, revision: str, title: str, stage: str, job: Job) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, count: int = 1) -> None:
            self.n += count
            job.step(stage, self.n, self.total or 0)

    constants.DOWNLOAD_CHUNK_SIZE = 1 << 19  # the usual 10 MB makes a jerky progress bar
    try:
        return Path(hf_hub_download(repo, WEIGHTS, revision=revision or None, tqdm_class=Reporter))
    except (
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
        errors.RemoteEntryNotFoundError,
    ) as error:
        raise HandfulError(
            f"The model hub does not offer the weights of {title} ({repo}). "
            "Choose another backbone, or a folder that holds the weights."
        ) from error
    except Exception as error:  # the client passes on whatever its network library raises
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EACCES, errno.EROFS):
            raise HandfulError(
                f"Could not save the weights of {title} in {constants.HF_HUB_CACHE}. "
                "Make room there, or set HF_HOME to a folder that you can write to."
            ) from error
        raise HandfulError(
            f"Could not download the backbone {title} from the model hub. Check the connection "
            "and try again; it is needed only once. Without a network you can start from the "
            "bundled ResNet-20 base model, or give as the backbone a folder that holds "
            f"config.json and {WEIGHTS} of {repo}."
        ) from error
