"""Reads and writes saved profiles, in the format of docs/profiles.md."""

import ctypes
import io
from dataclasses import dataclass, field
from functools import cache

HEADING = b"HUNCHPRF" + (1).to_bytes(4, "little")
ASSEMBLY = 0
KINDS_WITH_VALUES = (5, 8, 10)
WAS_HOT, HAD_HOT_LOOP, WAS_WARM = 1, 2, 4
HISTOGRAM_CAPACITY = 8


@dataclass(frozen=True, eq=False)
class Name:
    """Made only by `name_of`, so that equal names are one object, whichever files they come from."""

    kind: int
    parts: tuple["Name", ...]
    text: str
    value: int
    assemblies: frozenset[str]  # All that it mentions.


@cache
def name_of(kind: int, parts: tuple[Name, ...], text: str, value: int) -> Name:
    own = frozenset([text] if kind == ASSEMBLY else [])
    return Name(kind, parts, text, value, own.union(*(part.assemblies for part in parts)))


@dataclass
class Probe:
    """Counts of edges, or else a histogram."""

    edge_counts: list[int]
    holds_methods: bool = False
    overflow_count: int = 0
    targets: dict[Name, int] = field(default_factory=dict)


@dataclass
class Method:
    name: Name
    body_hash: int
    heat: int
    probes: dict[tuple[int, int], Probe]  # By IL offset and argument.


def checksum(body: bytes) -> bytes:
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    function.argtypes, function.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    return int(function(body, len(body))).to_bytes(8, "little")


class Reader(io.BytesIO):
    def fixed(self, size: int) -> int:
        return int.from_bytes(self.read(size), "little")

    def number(self) -> int:
        first = self.fixed(1)
        if first < 0x80:
            return first
        return int.from_bytes(bytes([first & 0x3F]) + self.read(1 if first < 0xC0 else 3), "big")

    def items(self) -> range:
        return range(self.number())


class Writer(io.BytesIO):
    def fixed(self, size: int, *values: int) -> None:
        self.writelines(value.to_bytes(size, "little") for value in values)

    def numbers(self, *values: int) -> None:
        for value in values:
            size, mark = (1, 0) if value < 0x80 else (2, 0x8000) if value < 0x4000 else (4, 0xC0000000)
            self.write((mark | value).to_bytes(size, "big"))


def read_probe(reader: Reader, names: list[Name]) -> Probe:
    if edge_counts := [reader.fixed(4) for _ in reader.items()]:
        return Probe(edge_counts)
    holds_methods, overflow_count = bool(reader.fixed(1)), reader.fixed(4)
    return Probe([], holds_methods, overflow_count, {names[reader.number()]: reader.fixed(4) for _ in reader.items()})


def decode(contents: bytes) -> list[Method]:
    reader = Reader(contents)
    if reader.read(len(HEADING)) != HEADING or reader.read(8) != checksum(contents[reader.tell() :]):
        raise ValueError("it is damaged, or no profile of version 1")
    names: list[Name] = []
    for _ in reader.items():
        kind, parts = reader.fixed(1), tuple(names[reader.number()] for _ in reader.items())
        text = reader.read(reader.number()).decode()
        names.append(name_of(kind, parts, text, reader.fixed(8) if kind in KINDS_WITH_VALUES else 0))
    methods = []
    for _ in reader.items():
        name, body_hash, heat = names[reader.number()], reader.fixed(8), reader.fixed(1)
        probes = {(reader.number(), reader.number()): read_probe(reader, names) for _ in reader.items()}
        methods.append(Method(name, body_hash, heat, probes))
    return methods


def encode(methods: list[Method]) -> bytes:
    """Names are numbered in the order that the methods first use them."""
    numbers: dict[Name, int] = {}
    names, records = Writer(), Writer()

    def number_of(name: Name) -> int:
        if name not in numbers:
            parts, text = [number_of(part) for part in name.parts], name.text.encode()
            names.fixed(1, name.kind)
            names.numbers(len(parts), *parts, len(text))
            names.write(text)
            if name.kind in KINDS_WITH_VALUES:
                names.fixed(8, name.value)
            numbers[name] = len(numbers)
        return numbers[name]

    records.numbers(len(methods))
    for method in methods:
        records.numbers(number_of(method.name))
        records.fixed(8, method.body_hash)
        records.fixed(1, method.heat)
        records.numbers(len(method.probes))
        for place, probe in sorted(method.probes.items()):
            records.numbers(*place, len(probe.edge_counts))
            records.fixed(4, *probe.edge_counts)
            if not probe.edge_counts:
                records.fixed(1, probe.holds_methods)
                records.fixed(4, probe.overflow_count)
                records.numbers(len(probe.targets))
                for target, count in probe.targets.items():
                    records.numbers(number_of(target))
                    records.fixed(4, count)
    body = Writer()
    body.numbers(len(numbers))
    body.writelines([names.getvalue(), records.getvalue()])
    return HEADING + checksum(body.getvalue()) + body.getvalue()
