"""The checksums of a PNG file. Pillow skips those of the pixels, so a damaged file would read as another picture."""

import struct
import zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS = {2: 3, 4: 2, 6: 4}
"""By colour type. The others have one."""
_BLOCK_BYTES = 2**22


def check_png(content: bytes) -> None:
    """Raise ValueError unless every chunk is whole, and the pixels are as many as the header states."""
    at, packed, kind = len(SIGNATURE), [], b""
    while kind != b"IEND":
        end = at + 8 + int.from_bytes(content[at : at + 4])
        if end + 4 > len(content):
            raise ValueError("it is damaged or cut short")
        if zlib.crc32(content[at + 4 : end]) != int.from_bytes(content[end : end + 4]):
            raise ValueError("it is damaged: a checksum is wrong")
        if (kind := content[at + 4 : at + 8]) == b"IDAT":
            packed.append(content[at + 8 : end])
        at = end + 4
    columns, rows, depth, colour_type = struct.unpack_from(">IIBB", content, 16)
    needed = rows * (1 + (columns * depth * _CHANNELS.get(colour_type, 1) + 7) // 8)
    most = needed + 4 * rows + 16  # Interlacing adds a few bytes to each row.
    stream, found = zlib.decompressobj(), 0
    try:
        for piece in packed:
            while found <= most and not stream.eof and (block := stream.decompress(piece, _BLOCK_BYTES)):
                found, piece = found + len(block), stream.unconsumed_tail
    except zlib.error:
        raise ValueError("it is damaged: the checksum of its pixels is wrong") from None
    if not (stream.eof and needed <= found <= most):
        raise ValueError("it is damaged: its pixels do not match its size")
