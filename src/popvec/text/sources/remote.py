"""Files at URLs, through fsspec."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from popvec.options.errors import InputError, PopvecError, ResourceError, require
from popvec.runtime.inputs import note_input
from popvec.text.sources.parts import url_name

_WEB = ("http://", "https://")


def is_url(name: str) -> bool:
    """Whether the name begins with a scheme, like https:// or s3://."""
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", name))


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except PopvecError:
        raise
    except ImportError as error:
        raise ResourceError(
            f'{url_name(url)}: {error}. For s3 and https, in a clone of popvec: pip install ".[remote]"'
        ) from error
    except Exception as error:  # each protocol's library has errors of its own
        reason = error.__cause__ or error
        if type(reason) is FileNotFoundError:
            cause = "there is no such file"
        else:
            cause = f"{type(reason).__name__}: {reason}"
        shown = cause.replace(url, url_name(url))
        raise InputError(
            f"Cannot read {url_name(url)} ({shown}). Check the address, the network and your credentials.",
            path=url_name(url),
        ) from error


def list_url(url: str) -> Iterator[tuple[str, str | None]]:
    """Each file's URL and, if it was found in a folder, its path from there. A web address or a chain is one file."""
    if url.lower().startswith(_WEB) or "::" in url:
        yield url, None
        return
    with _explained(url):
        system, path = require("fsspec", "remote").url_to_fs(url)
        system.invalidate_cache()
        if system.exists(path):
            matches = [path]
        else:
            matches = sorted(system.glob(path))
        if not matches:
            raise FileNotFoundError
        found = {file: match for match in reversed(matches) for file in system.find(match)}
    for file, match in sorted(found.items()):
        inner_path = None
        if file != match:
            inner_path = file.removeprefix(match).lstrip("/")
        yield system.unstrip_protocol(file), inner_path


class _Download(io.RawIOBase):
    def __init__(self, file: Any, url: str) -> None:
        self.file = file
        self.url = url

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained(self.url):
            data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_url(url: str) -> Iterator[IO[bytes]]:
    """A stream, read once from its start, so that a server need not serve ranges."""
    with _explained(url):
        fsspec = require("fsspec", "remote")
        if url.lower().startswith(_WEB):
            from aiohttp import ClientTimeout

            # aiohttp's default gives up on any download after five minutes.
            client: dict[str, Any] = {
                "timeout": ClientTimeout(total=None, sock_connect=30, sock_read=120),
                "trust_env": True,
            }
            if PurePosixPath(url_name(url)).suffix.lower() in (".gz", ".tgz"):
                client["auto_decompress"] = False  # many servers call such a file's own compression their encoding
                client["headers"] = {"Accept-Encoding": "identity"}
            # An address that is quoted already goes out as it is, since a signature covers its exact bytes.
            is_quoted = url.isascii() and " " not in url
            system = fsspec.filesystem("http", client_kwargs=client, encoded=is_quoted)
            file = system.open(url, "rb", block_size=0)
        else:
            system, path = fsspec.url_to_fs(url)
            file = system.open(path, "rb")
            if getattr(system, "local_file", False):
                note_input(path)
            elif "::" in url:
                note_input(url.rpartition("::")[2].removeprefix("file://"))
    with file:
        yield io.BufferedReader(_Download(file, url), 1 << 20)
