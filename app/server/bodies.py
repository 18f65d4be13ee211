"""The picture in a request: the body itself, or the one file of a form.

It is only ever decoded as an image: nothing in a request is a path or a link.
"""

import asyncio
import re
from collections.abc import AsyncGenerator

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from handful.core.images.formats import HEADER_BYTES, format_of

LARGEST_BODY = 50_000_000
SILENCE_SECONDS = 2.0  # on loopback, a body that pauses this long has broken off

HOW_TO_ASK = (
    "POST the image file to <address>/classify: as the body, as curl --data-binary @photo.jpg "
    "does, or in a form, as curl -F file=@photo.jpg does."
)
IS_TEXT = f"That is text, such as base64, JSON, a path or a link, and not an image. {HOW_TO_ASK}"

_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x1f]")


async def picture_in(request: Request) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, f"The body has a Content-Encoding. Without one, {HOW_TO_ASK}")
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        content = await _file_in_form(request)
    else:
        content = b"".join([chunk async for chunk in _chunks(request)])
    if not content:
        raise HTTPException(400, f"What was sent is empty. {HOW_TO_ASK}")
    return content


def is_text(content: bytes) -> bool:
    return format_of(content[:HEADER_BYTES]) is None and not _CONTROLS.search(content[:4096])


async def _file_in_form(request: Request) -> bytes:
    parser = MultiPartParser(request.headers, _chunks(request), max_part_size=LARGEST_BODY)
    parser.spool_max_size = LARGEST_BODY  # a larger file would be written to the disk
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, f"The form can't be read. {error.message} {HOW_TO_ASK}") from error
    try:
        files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
        if len(files) != 1:
            raise HTTPException(400, f"The form holds {len(files)} files, not one. {HOW_TO_ASK}")
        return await files[0].read()
    finally:
        await form.close()


async def _chunks(request: Request) -> AsyncGenerator[bytes, None]:
    too_large = HTTPException(413, f"The limit is {LARGEST_BODY // 10**6} MB. Send a smaller copy.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    size, stream = 0, request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(stream), SILENCE_SECONDS):
            if (size := size + len(chunk)) > LARGEST_BODY:
                raise too_large
            yield chunk
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "The body broke off before its end.") from error
