"""Values with named fields, which never change once they are made.

They are msgspec's structs. Making as many dataclasses would take as long as importing NumPy.
"""

from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from msgspec import Struct, field
from msgspec.structs import asdict

if TYPE_CHECKING:  # Under this name, mypy checks the names and the types of the changed fields.
    from dataclasses import replace
else:
    from msgspec.structs import replace

__all__ = ["PartlyCompared", "Record", "asdict", "field", "replace"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record(Struct, frozen=True, dict=True, weakref=True):
    """`replace` makes a changed copy. With `eq=False`, a record is equal only to itself."""


class PartlyCompared(Record):
    """A record with some fields that do not count when it is compared with another."""

    UNCOMPARED: ClassVar[tuple[str, ...]] = ()

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[object, ...]:
        names = (name for name in self.__struct_fields__ if name not in self.UNCOMPARED)
        return tuple(getattr(self, name) for name in names)
