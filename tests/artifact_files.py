"""Takes artifacts apart and seals them again, with tar and JSON libraries alone."""

import io
import json
import re
import tarfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sgraph.runtime import _pjrt


def members(path: Path) -> dict[str, bytes]:
    with tarfile.open(path) as archive:
        return {m.name: (archive.extractfile(m) or io.BytesIO()).read() for m in archive}


def without_folders(module: str) -> str:
    """The text of a module as an artifact has it."""
    return re.sub(r'(?<=loc\(").*/', "", module)


def seal(path: Path, contents: Mapping[str, bytes]) -> Path:
    """Writes `contents` with a checksum that is right."""
    data = b""
    for name, body in contents.items():
        info = tarfile.TarInfo(name)
        info.size = len(body)
        data += info.tobuf(tarfile.GNU_FORMAT)
        if name == "checksum":
            checksum = _pjrt.Checksum()
            checksum.add(data)
            body = checksum.digest().encode()
        data += body + bytes(-len(body) % 512)
    path.write_bytes(data + bytes(1024))
    return path


def edited(path: Path, member: str, edit: Callable[[Any], object]) -> Path:
    """A sealed copy in which `edit` has changed the JSON of `member` in place."""
    contents = members(path)
    edit(value := json.loads(contents[member]))
    return seal(path.with_suffix(".edited"), contents | {member: json.dumps(value).encode()})
