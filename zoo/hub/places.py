"""Where files can lie: a folder, a web site, or a repository on the Hugging Face Hub."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from newszoo import limits
from newszoo.errors import InputError

_REPOSITORY = re.compile(r"hf://([\w][\w.-]*/[\w][\w.-]*)((?:/\w[\w.-]*)*)/?(?:@(\S+))?")


class Unreachable(InputError):
    """A download that may succeed later. What has arrived is worth keeping."""


class Place(ABC):
    """A file or a folder. As a string it is an address with no secret in it."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def parent(self) -> Self: ...

    @abstractmethod
    def __truediv__(self, name: str) -> Self: ...

    @abstractmethod
    def fetch(self, target: Path, most: int = limits.CHECKPOINT_BYTES) -> None:
        """Copy this file, of at most so many bytes. A download goes on from what `target` holds."""

    def pinned(self, name: str) -> Self:
        """This folder as it is now, given a file in it, so that all its files come from one version."""
        return self


@dataclass(frozen=True)
class Local(Place):
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parent(self) -> Self:
        return replace(self, path=self.path.parent)

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=self.path / name)

    def fetch(self, target: Path, most: int = limits.CHECKPOINT_BYTES) -> None:
        if not self.path.is_file():
            raise InputError(f"{self}: there is no such file. Check the path.")
        if self.path.stat().st_size > most:
            raise too_large(self, most)
        shutil.copyfile(self.path, target)


@dataclass(frozen=True)
class Site(Place):
    url: str
    token: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def _path(self) -> str:
        return urlsplit(self.url).path.rstrip("/")

    def _at(self, path: str) -> Self:
        return replace(self, url=urlsplit(self.url)._replace(path=path).geturl())

    @property
    def name(self) -> str:
        return unquote(self._path.rpartition("/")[2]) or "model"

    @property
    def parent(self) -> Self:
        return self._at(self._path.rpartition("/")[0])

    def __truediv__(self, name: str) -> Self:
        return self._at(f"{self._path}/{quote(name)}")

    def fetch(self, target: Path, most: int = limits.CHECKPOINT_BYTES) -> None:
        from newszoo.hub.download import download

        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        download(self.url, headers, target, self, most)


@dataclass(frozen=True)
class Repository(Place):
    """The hub's own client finds the endpoint, the token and the commit."""

    repository: str
    folders: tuple[str, ...] = ()
    revision: str | None = None
    token: str | None = field(default=None, repr=False)
    commit: str | None = None

    def __str__(self) -> str:
        return "/".join([f"hf://{self.repository}", *self.folders]) + (f"@{self.revision}" if self.revision else "")

    @property
    def name(self) -> str:
        return (self.folders or self.repository.split("/"))[-1]

    @property
    def parent(self) -> Self:
        return replace(self, folders=self.folders[:-1])

    def __truediv__(self, name: str) -> Self:
        return replace(self, folders=(*self.folders, name))

    def _url(self) -> str:
        from huggingface_hub import hf_hub_url

        return hf_hub_url(self.repository, "/".join(self.folders), revision=self.commit or self.revision)

    def pinned(self, name: str) -> Self:
        from huggingface_hub import get_hf_file_metadata

        try:
            return replace(self, commit=get_hf_file_metadata((self / name)._url(), token=self.token).commit_hash)
        except Exception as error:  # The client's errors share no narrower base.
            raise hub_error(self / name, error) from None

    def fetch(self, target: Path, most: int = limits.CHECKPOINT_BYTES) -> None:
        from huggingface_hub.utils import build_hf_headers

        from newszoo.hub.download import download

        download(self._url(), build_hf_headers(token=self.token), target, self, most)


def is_remote(address: str | os.PathLike[str]) -> bool:
    return isinstance(address, str) and "://" in address


def locate(address: str | os.PathLike[str], token: str | None = None) -> Place:
    if not is_remote(address):
        return Local(Path(address).expanduser().absolute())
    address = str(address).strip()
    if found := _REPOSITORY.fullmatch(address):
        return Repository(found[1], tuple(found[2].split("/")[1:]), found[3], token)
    if re.match(r"https?://[^\s/\[\]]|https?://\[[\da-f:]+\]", address, re.IGNORECASE):
        return Site(address, token)
    raise InputError(f"{address} is no address. Write hf://ORG/REPO[/FOLDER][@REVISION], or an http or https URL.")


def too_large(what: object, most: int) -> InputError:
    return InputError(f"{what} is over the limit of {most >> 20:,} MB.")


def refusal(place: object, status: int) -> InputError:
    if status in (401, 403):
        return InputError(f"{place} does not exist, or needs a token (HTTP {status}). Check it, or give --token.")
    if status == 404:
        return InputError(f"{place} does not exist (HTTP 404). Check the address and the revision.")
    return Unreachable(f"{place}: the server answered HTTP {status}. Try again later.")


def hub_error(place: object, error: Exception) -> InputError:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return refusal(place, status)
    return Unreachable(f"Cannot reach {place}: {str(error).rstrip('.')}. Check the network, or set HF_ENDPOINT.")
