"""The files that a template may touch."""

from __future__ import annotations

from pathlib import Path


class Unrenderable(Exception):
    """The message is a sentence for the user. `code` is one of our own words."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Folder:
    """Nothing outside `root` is reached, nor outside `within`, by `..` or through a link."""

    def __init__(self, root: Path, within: Path | None = None) -> None:
        self.root = root.resolve()
        self._within = self.root if within is None else within.resolve()
        self.files_read: set[Path] = set()
        self.files_sought: set[Path] = set()

    def find(self, name: str | Path, shown: str | None = None) -> Path:
        try:
            path = (self.root / name).resolve()
        except (OSError, ValueError, RuntimeError):
            raise Unrenderable("bad_file", f"`{shown or name}` cannot be a file's path.") from None
        if not (path.is_relative_to(self.root) and path.is_relative_to(self._within)):
            raise Unrenderable("outside_folder", f"`{shown or name}` is outside the suite's folder.")
        self.files_sought.add(path)
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def read(self, path: Path) -> bytes:
        try:
            if not path.is_file():
                raise Unrenderable("missing_file", f"There is no file `{self.name_of(path)}` in `{self.root}`.")
            self.files_read.add(path)
            return path.read_bytes()
        except OSError as fault:
            raise Unrenderable("bad_file", f"`{self.name_of(path)}` cannot be read: {fault.strerror}.") from None

    def read_text(self, path: Path) -> str:
        content = self.read(path)
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as fault:
            line = fault.object.count(b"\n", 0, fault.start) + 1
            message = f"Line {line} of `{self.name_of(path)}` is not UTF-8 text. Save the file as UTF-8."
            raise Unrenderable("bad_encoding", message) from None
