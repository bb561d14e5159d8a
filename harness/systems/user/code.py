"""Loading what `file.py:name` or `module:name` names, always as it is now on disk."""

import hashlib
import re
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source, find_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.runtime.errors import InputError, suggest
from harness.runtime.paths import home
from harness.systems.user.sources import module_files, module_name, with_imports
from harness.systems.user_answers import USER_ERRORS, cause

REFERENCE = re.compile(r"(.+\.(?i:py)|[^\W\d]\w*(?:\.\w+)*):([^\W\d]\w*(?:\.\w+)*)")
_INSTALLED = {"site-packages", "dist-packages"}

_modules: dict[Path, tuple[str, ModuleType]] = {}
"""Each loaded file with its digest, so that a model that it sets up is set up once."""
_roots: list[str] = []
"""The users' folders that were added to `sys.path`."""


@dataclass(frozen=True)
class Code:
    """Nothing is executed before `load`."""

    reference: str
    folder: Path
    """Where a relative path starts from, and where a module is looked for first."""

    @property
    def name(self) -> str:
        """The reference without its folders, which is the same from any working directory."""
        return f"{Path(self._source).name}:{self._attribute}"

    @cached_property
    def digest(self) -> str:
        """A hash of the file, and of the user's other files that it imports."""
        hashes = (hashlib.sha256(file.read_bytes().replace(b"\r", b"")) for file in self._files)
        return hashlib.sha256(b"".join(part.digest() for part in hashes)).hexdigest()

    def was_run_here(self) -> bool:
        """Whether this user has named this code before, which a run folder cannot fake."""
        return self._mark.exists()

    def load(self) -> Any:
        entry = self._entries[-1]
        if entry not in _modules or _modules[entry][0] != self.digest:
            try:
                with redirect_stdout(sys.stderr):
                    _modules[entry] = self.digest, self._import()
            except USER_ERRORS as error:
                raise InputError(f"Cannot load {self.reference}: {cause(error)}.") from error
        module = _modules[entry][1]
        try:
            target = attrgetter(self._attribute)(module)
        except AttributeError:
            hint = suggest(self._attribute, (name for name in vars(module) if name[0] != "_"))
            raise InputError(f"{self._source} has no {self._attribute!r}. {hint}") from None
        with suppress(OSError):
            self._mark.parent.mkdir(parents=True, exist_ok=True)
            self._mark.touch()
        return target

    @property
    def _source(self) -> str:
        return self.reference.rpartition(":")[0]

    @property
    def _attribute(self) -> str:
        return self.reference.rpartition(":")[2]

    @cached_property
    def _script(self) -> Path | None:
        """The file, if the reference names one, or a plain module that is in the folder."""
        if is_script(self._source):
            return (self.folder / Path(self._source).expanduser()).resolve()
        beside = self.folder / f"{self._source}.py"
        return beside.resolve() if beside.is_file() else None

    @cached_property
    def _root(self) -> Path:
        """The folder that has to be on `sys.path`."""
        if self._script:
            return self._script.parent
        top = self._source.partition(".")[0]
        if not any(module_files(self.folder, self._source)):
            with suppress(ValueError):
                if spec := find_spec(top):  # This executes nothing for a name without dots.
                    place, *_ = spec.submodule_search_locations or [spec.origin or ""]
                    return Path(place).parent
        return self.folder.resolve()

    @cached_property
    def _entries(self) -> list[Path]:
        files = [self._script] if self._script else list(module_files(self._root, self._source))
        if not (files and files[-1].is_file()):
            missing = self._script or f"module {self._source!r}, in {self.folder} or installed"
            raise InputError(f"Cannot load {self.reference}: there is no {missing}.")
        return files

    @cached_property
    def _files(self) -> list[Path]:
        return self._entries if self._is_installed else with_imports(self._entries, self._root)

    @property
    def _is_installed(self) -> bool:
        return not _INSTALLED.isdisjoint(self._root.parts)

    @property
    def _mark(self) -> Path:
        identity = repr([str(self._script or self._root / self._source), self._attribute])
        return home() / "extractors" / hashlib.sha256(identity.encode()).hexdigest()

    def _import(self) -> ModuleType:
        if not self._is_installed:
            _add_to_path(str(self._root))
            for file in self._files:
                _forget(file, module_name(file, self._root))
            invalidate_caches()
        return _execute(self._script) if self._script else import_module(self._source)


def is_script(name: str) -> bool:
    return name.lower().endswith(".py")


def _add_to_path(root: str) -> None:
    """It goes after the installed packages, so that a user's `keybert.py` can import `keybert`."""
    if root in sys.path and root not in _roots:
        return
    _roots[:] = dict.fromkeys([root, *_roots])
    sys.path[:] = [*(folder for folder in sys.path if folder not in _roots), *_roots]


def _forget(file: Path, name: str) -> None:
    """Python would reuse a module that it has imported, and bytecode from the same second."""
    origin = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    roots = (Path(root) for root in _roots if origin.is_relative_to(root))
    if origin == file or any(module_name(origin, root) == name for root in roots):
        del sys.modules[name]
    with suppress(OSError):
        Path(cache_from_source(str(file))).unlink()


def _execute(script: Path) -> ModuleType:
    """A script gets a name that no other module has. Its classes reach workers by value."""
    import cloudpickle

    module = ModuleType(f"user_code_{hashlib.sha256(bytes(script)).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(script), module
    cloudpickle.register_pickle_by_value(module)
    exec(compile(script.read_bytes(), script, "exec"), vars(module))
    return module
