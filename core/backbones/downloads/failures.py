"""What to tell the user when a download fails."""

import errno
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from handful.core.backbones.spec import ModelFile
from handful.core.errors import HandfulError

_WITHOUT_A_NETWORK = (
    "Without a network you can start from the bundled ResNet-20 base model, or give as the "
    "backbone a folder that holds the files of {repo}."
)


@contextmanager
def explained(file: ModelFile) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client passes on whatever its network library raises
        cause = _cause(error, file)
        raise HandfulError(f"Could not download {file.title}: {cause}") from error


def _cause(error: Exception, file: ModelFile) -> str:
    from huggingface_hub import constants, errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    otherwise = _WITHOUT_A_NETWORK.format(repo=file.repo)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"offline mode is on. Unset HF_HUB_OFFLINE and try again. {otherwise}"
    if isinstance(error, errors.GatedRepoError):
        return (
            f"the repository {file.repo} is gated. Accept its terms on its page of the model hub, "
            "set HF_TOKEN to a token of that account, and try again."
        )
    if status == 404 or isinstance(error, errors.RepositoryNotFoundError):
        return (
            f"the model hub does not offer {file.name} in {file.repo}. "
            "Choose another backbone, or a folder that holds the weights."
        )
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EACCES, errno.EROFS):
        return (
            f"it cannot be saved in {file.kept.parent}. "
            "Make room there, or set HANDFUL_HOME to a folder that you can write to."
        )
    if any(isinstance(one, ssl.SSLCertVerificationError) for one in _chain(error)):
        return (
            "the connection's certificate is not trusted. If a proxy inspects your traffic, "
            "set SSL_CERT_FILE to its certificate and try again."
        )
    if status in (None, 403, 407, 502) and (proxy := _proxy_for(constants.ENDPOINT)):
        return (
            f"the proxy {proxy} did not let it through. Check the proxy's address and password "
            f"(HTTPS_PROXY), or ask for {urlsplit(constants.ENDPOINT).hostname} and its download "
            "servers to be allowed. What has arrived is kept."
        )
    if status is not None:
        return f"the model hub answered with error {status}. Try again later."
    return (
        "the model hub is out of reach. Check the connection and try again; what has arrived is "
        f"kept. {otherwise}"
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _proxy_for(address: str) -> str:
    """The host of the proxy that the address goes through, if any. Never its password."""
    from urllib.request import getproxies, proxy_bypass

    target, proxies = urlsplit(address), getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(target.netloc):
        return ""
    return proxy.rpartition("@")[2].rpartition("://")[2].rstrip("/")
