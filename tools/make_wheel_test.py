import base64
import csv
import hashlib
import zipfile
from pathlib import Path

from tools import make_wheel


def test_the_wheel_is_reproducible_and_its_record_is_right(tmp_path):
    for name, text in {
        "a.py": "x = 1",
        "README.md": "# Title",
        "LICENSE": "terms",
        "pyproject.toml": Path("pyproject.toml").read_text(),
    }.items():
        (tmp_path / name).write_text(text)
    contents = {"sgraph/a.py": tmp_path / "a.py", "licenses/b.txt": tmp_path / "LICENSE"}
    arguments = tmp_path, "3.11", tmp_path / "pyproject.toml", contents
    first = make_wheel.write_wheel(*arguments).read_bytes()
    wheel = make_wheel.write_wheel(*arguments)
    assert wheel.read_bytes() == first and wheel.name.endswith(
        "-cp311-cp311-manylinux_2_28_x86_64.whl"
    )
    with zipfile.ZipFile(wheel) as archive:
        *rows, _ = csv.reader(archive.read(archive.namelist()[-1]).decode().splitlines())
        assert [row[0] for row in rows] == archive.namelist()[:-1]
        for name, digest, _ in rows:
            assert (
                base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
                == hashlib.sha256(archive.read(name)).digest()
            )
        assert b"Requires-Dist: xla-cpu-pjrt" in archive.read(rows[1][0])
        assert b"License-File: b.txt" in archive.read(rows[1][0])
        assert archive.read(rows[1][0].replace("METADATA", "licenses/b.txt")) == b"terms"
