"""A table or a text as a file to download, named after its data."""

import contextlib
import os
import re
import tempfile
import unicodedata
from urllib.parse import quote

from flask import Response, request, send_file

from clusterdeck.engine.export.files import FORMATS, OTHER_FORMAT
from clusterdeck.engine.export.tables import Table, Text


def download_of(table: Table | Text, name: str, what: str) -> Response:
    """In the format that the URL names. It is written first, so that a refusal can be shown."""
    suffix = table.suffix if isinstance(table, Text) else request.args.get("format", "csv")
    if not isinstance(table, Text) and suffix not in FORMATS:
        raise OTHER_FORMAT.error(suffix=slug(suffix))
    with contextlib.ExitStack() as unless_sent:
        out = unless_sent.enter_context(tempfile.TemporaryFile())
        if isinstance(table, Text):
            out.writelines(chunk.encode() for chunk in table.chunks)
        else:
            FORMATS[suffix].write(table, out)
        size = out.seek(0, os.SEEK_END)
        out.seek(0)
        unless_sent.pop_all()
    media_type = "text/plain" if isinstance(table, Text) else FORMATS[suffix].media_type
    response = send_file(out, media_type)
    # Flask leaves it out for an open file, and by it the page decides whether to hold the download.
    response.content_length = size
    return attachment(response, name, f"{what}.{suffix}")


def attachment(response: Response, name: str, ending: str) -> Response:
    stem = name.partition(".")[0]
    names = {"filename": f"{slug(stem) or 'data'}-{ending}"}
    # Letters, their marks and digits of any script, for browsers.
    words = "".join(it if unicodedata.category(it)[0] in "LMN" else " " for it in stem).split()
    if not (spelled := "-".join(words)[:60].lower()).isascii():
        names["filename*"] = "UTF-8''" + quote(f"{spelled}-{ending}")
    response.headers.set("Content-Disposition", "attachment", **names)
    return response


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:60].lower()
