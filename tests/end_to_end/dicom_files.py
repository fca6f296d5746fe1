"""A small writer and reader of DICOM files, from the standard's parts 5 and 10."""

import struct
from pathlib import Path

import numpy as np

EXPLICIT, IMPLICIT, JPEG = "1.2.840.10008.1.2.1", "1.2.840.10008.1.2", "1.2.840.10008.1.2.4.50"
CT, X_RAY, CAPTURES = (f"1.2.840.10008.5.1.4.1.1.{kind}" for kind in ("2", "1.1", "7.3"))


def element(group, number, kind, value, implicit=False):
    data = struct.pack("<H", value) if kind == "US" else value if isinstance(value, bytes) else str(value).encode()
    data += (b"\0" if kind in ("UI", "OW") else b" ") * (len(data) % 2)
    if implicit:
        return struct.pack("<HHI", group, number, len(data)) + data
    return struct.pack("<HH2s" + ("xxI" if kind == "OW" else "H"), group, number, kind.encode(), len(data)) + data


def write_dicom(path, frames, fields=(), kind=X_RAY, syntax=EXPLICIT, bits=None, fragments=None):
    """`fields` are (group, number, kind, value). `fragments` are the frames, compressed."""
    frames = np.reshape(frames, (-1, *frames.shape[-2:]))
    bits = bits or 8 * frames.itemsize
    sizes = {2: 1, 0x10: frames.shape[1], 0x11: frames.shape[2], 0x100: 8 * frames.itemsize, 0x101: bits}
    sizes |= {0x102: bits - 1, 0x103: int(frames.dtype.kind == "i")}
    fields = [*fields, (8, 0x16, "UI", kind), (8, 0x18, "UI", "1.2.3"), (0x28, 4, "CS", "MONOCHROME2")]
    fields += [(0x28, number, "US", value) for number, value in sizes.items()]
    fields += [(0x28, 8, "IS", len(frames))] * (len(frames) > 1)
    body = b"".join(element(*field, syntax == IMPLICIT) for field in sorted(fields))
    if fragments:
        body += struct.pack("<HH2sxxI", 0x7FE0, 0x10, b"OB", 0xFFFFFFFF)
        body += b"".join(element(0xFFFE, 0xE000, "OW", fragment, True) for fragment in [b"", *fragments])
        body += element(0xFFFE, 0xE0DD, "OW", b"", True)
    else:
        body += element(0x7FE0, 0x10, "OW", frames.tobytes(), syntax == IMPLICIT)
    meta = element(2, 2, "UI", kind) + element(2, 3, "UI", "1.2.3") + element(2, 0x10, "UI", syntax)
    with open(path, "wb") as file:
        file.write(bytes(128) + b"DICM" + element(2, 0, "UL", struct.pack("<I", len(meta))) + meta + body)


def read_dicom(path: Path) -> dict[tuple[int, int], bytes]:
    """The values of a file with explicit types and no sequences, by their tags, which must rise."""
    data, at, values = path.read_bytes(), 132, {}
    while at < len(data):
        group, number, kind, length = struct.unpack_from("<HH2sH", data, at)
        at += 8
        if kind in (b"OB", b"OW", b"UT"):
            (length,), at = struct.unpack_from("<I", data, at), at + 4
        values[group, number], at = data[at : at + length], at + length
    assert data[128:132] == b"DICM" and at == len(data) and list(values) == sorted(values)
    return values
