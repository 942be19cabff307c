"""PDF, DOCX, XLSX and PPTX to Markdown, by markitdown in a child process with a time limit."""

import atexit
import io
import os
import threading
from functools import cache
from importlib.util import find_spec

from dreamwell.documents.worker import Worker
from dreamwell.errors import BadInput, DreamwellError

SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx")
SECONDS = 120.0

_MISSING = "PDF and Office files need the `documents` extra: pip install '.[documents]'"


def office_text(suffix: str, data: bytes) -> str:
    """Return the file's text as Markdown.

    Raises `BadInput` for a fault of the file, and `DreamwellError` for one of the installation.
    """
    if find_spec("markitdown") is None:
        raise DreamwellError(_MISSING)
    worker, turn = _worker(os.getpid())
    with turn:
        text = worker.call(_convert, (suffix, data), SECONDS)
    if not text.strip():
        raise BadInput("it holds no text; a scan needs OCR first")
    return text


@cache
def _worker(process: int) -> tuple[Worker, threading.Lock]:
    # Kept, because importing markitdown takes longer than converting most files.
    worker = Worker()
    atexit.register(worker.close)
    return worker, threading.Lock()


def _convert(file: tuple[str, bytes]) -> str:
    from markitdown import MissingDependencyException, StreamInfo, converters

    suffix, data = file
    # Named outright: left to guess, markitdown passes a damaged file off as plain text.
    converter = getattr(converters, f"{suffix[1:].title()}Converter")()
    try:
        return str(converter.convert(io.BytesIO(data), StreamInfo(extension=suffix)).markdown)
    except MissingDependencyException:
        raise DreamwellError(_MISSING) from None
    except Exception as error:  # noqa: BLE001
        raise BadInput(f"not a readable {suffix[1:].upper()}: {str(error) or type(error).__name__}") from None
