"""Prints what the kernel @move of copies.ll must print."""

import struct

hashes = []
for lane in range(12):
    row = bytearray(range(256))
    row[30 + 2 * lane:30 + 9 * lane] = row[40:40 + 7 * lane]
    row[150:150 + 5 * lane] = bytes([lane]) * (5 * lane)
    total = 0
    for dword in struct.unpack("<64I", row):
        total = (total * 31 + dword) % 2**32
    hashes.append(total)
print("arg0:", *hashes)
