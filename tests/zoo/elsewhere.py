"""Cases that a framework makes in a process of its own, and recordings of them."""

import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import zoo


def make(name: str, pythons: list[str], module: str, *args: str) -> Path:
    """The folder `name` of the cache, which `module` fills under each of the interpreters that the
    environment variables `pythons` name. One that is not set stands for this interpreter."""

    def fill(folder: Path) -> None:
        for python in pythons:
            command = [os.environ.get(python, sys.executable), "-m", module, str(folder), *args]
            subprocess.run(command, cwd=Path(__file__).parents[1], check=True)

    return zoo.cached(name, fill)


@dataclass
class Recording:
    """An archive of case folders, so that testing them needs no framework."""

    archive: Path
    fingerprint: str  # of the present recipes

    @cached_property
    def files(self) -> dict[PurePosixPath, bytes]:
        """Each is FINGERPRINT/CASE/FILE."""
        with tarfile.open(self.archive) as archive:
            opened = ((member.name, archive.extractfile(member)) for member in archive)
            return {PurePosixPath(name): file.read() for name, file in opened if file}

    def is_current(self) -> bool:
        return next(iter(self.files)).parts[0] == self.fingerprint

    def names(self) -> list[str]:
        return [path.parent.name for path in self.files if path.name == "case.json"]

    def unpack(self, name: str, folder: Path) -> Path:
        for path, contents in self.files.items():
            if path.parts[1] == name:
                target = folder.joinpath(*path.parts[2:])
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(contents)
        return folder

    def record(self, folder: Path) -> None:
        with tarfile.open(self.archive, "w:xz", format=tarfile.USTAR_FORMAT) as archive:
            for path in sorted(filter(Path.is_file, folder.glob("*/**/*"))):
                member = tarfile.TarInfo(str(path.relative_to(folder.parent)))
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    archive.addfile(member, file)
