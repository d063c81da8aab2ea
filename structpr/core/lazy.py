"""What is loaded when it is first used: a package's names, and libraries that may be absent."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from threading import RLock
from typing import Any

from structpr.core.errors import StructprError


@contextmanager
def needed_for(purpose: str, package: str, advice: str = "") -> Iterator[None]:
    """Around the import of a library that only one purpose needs, to say how it is installed."""
    try:
        yield
    except ImportError as error:
        raise StructprError(
            f"{purpose} needs {package}, which did not load ({error}). "
            f"Run `pip install {package}`{advice}"
        ) from None


@contextmanager
def hidden(name: str) -> Iterator[None]:
    """Let a library that has not been imported seem absent for a while."""
    modules: dict[str, Any] = sys.modules
    is_absent = modules.setdefault(name, None) is None
    try:
        yield
    finally:
        if is_absent:
            del modules[name]


def defer(name: str) -> None:
    """Let `import name` succeed at once, and run the package when something in it is wanted.

    The standard `LazyLoader` will not do, since a second `import` statement sets it off.
    """
    if name in sys.modules or (spec := find_spec(name)) is None or (loader := spec.loader) is None:
        return
    package = module_from_spec(spec)
    names = vars(package)
    folders = names.pop("__path__")  # so that the package runs before any module of it
    running = RLock()  # Another thread must wait for the whole package.

    def load(attribute: str) -> Any:
        with running:
            if "__path__" not in names:
                names["__path__"] = folders
                loader.exec_module(package)
        if attribute not in names:
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return names[attribute]

    names["__getattr__"] = load
    sys.modules[name] = package


def lazy_names(
    package: dict[str, Any], homes: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for a package's globals. `homes` gives each name's module."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        package[name] = getattr(import_module(f"{package['__name__']}.{homes[name]}"), name)
        return package[name]

    return find, lambda: list(homes)
