Any = 0
Callable = 0
Dict = 0
Generic = 0
List = 0
Optional = 0
Protocol = 0
TypeVar = 0
Union = 0
TYPE_CHECKING = False
overload = 0
no_type_check = 0
_K = TypeVar("_K")
_C = TypeVar("_C", covariant=True)
class _SpecialForm: ...
class Iterable(Generic[_C]):
    def __iter__(self) -> Iterator[_C]: ...
class Iterator(Iterable[_C]):
    def __next__(self) -> _C: ...
class Sequence(Iterable[_C]):
    def __getitem__(self, index: int) -> _C: ...
class Mapping(Iterable[_K], Generic[_K, _C]):
    def __getitem__(self, key: _K) -> _C: ...
