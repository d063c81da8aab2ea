"""What is loaded when it is first used: a package's names, and libraries that may be absent."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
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
