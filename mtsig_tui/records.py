"""Immutable values with named fields.

Records are msgspec structs, because defining this many dataclasses would take as long as importing
NumPy.
"""

from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from msgspec import Struct, field
from msgspec.structs import asdict

if TYPE_CHECKING:  # mypy checks the changed fields' names and types only for dataclasses' replace.
    from dataclasses import replace
else:
    from msgspec.structs import replace

__all__ = ["PartlyCompared", "Record", "asdict", "field", "replace"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record(Struct, frozen=True, dict=True, weakref=True):
    """The base class of immutable records. `replace` makes a changed copy of one.

    A record whose class is declared with `eq=False` is equal only to itself.
    """


class PartlyCompared(Record):
    """A record whose equality and hash ignore the fields named in `UNCOMPARED`."""

    UNCOMPARED: ClassVar[tuple[str, ...]] = ()

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[object, ...]:
        names = (name for name in self.__struct_fields__ if name not in self.UNCOMPARED)
        return tuple(getattr(self, name) for name in names)
