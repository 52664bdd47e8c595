"""relayout.py NAME... <in.pcap >out.pcap: gives untagged IPv4 UET without a CRC a wrong layout."""
import struct
import sys

ETHERNET, IP, UDP = 14, 20, 8
REQUESTS, ACKS = (2, 3), (7, 8)
PDS_SIZES = {2: 12, 3: 12, 7: 12, 8: 32}
STANDARD, RESPONSE = 3, 4


def resize(data, at, by):
    if by > 0:
        data[at:at] = bytes(by)
    else:
        del data[at : at - by]


def swap(data, at, size):
    data[at : at + size] = data[at : at + size][::-1]


def change(name, uet):
    kind, next_hdr = uet[0] >> 3, (uet[0] & 7) << 1 | uet[1] >> 7
    ses = PDS_SIZES.get(kind)
    what, _, number = name.partition("=")
    is_request = kind in REQUESTS and next_hdr == STANDARD
    if what == "response" and kind in ACKS and next_hdr == RESPONSE:
        resize(uet, ses + min(int(number), 12), int(number) - 12)
    elif what == "ack" and kind in ACKS:
        resize(uet, ses + min(int(number), 0), int(number))
    elif not is_request:
        return
    elif what == "pds":
        resize(uet, ses + min(int(number), 0), int(number))
    elif what == "request" or (what == "later" and not uet[ses + 1] & 1):
        resize(uet, ses + 20, int(number) - 44)
    elif what == "padded":
        resize(uet, ses + 44, int(number) - 44)
    elif what == "length-order":
        swap(uet, ses + 40, 4)
    elif what == "psn-order":
        swap(uet, 4, 4)
    elif what == "ses-order":
        later = [] if uet[ses + 1] & 1 else [(34, 2), (36, 4)]
        for at, size in [(2, 2), (12, 8), (20, 4), (24, 8), (40, 4)] + later:
            swap(uet, ses + at, size)
    elif what == "bounds":
        flags = uet[ses + 1]
        uet[ses + 1] = flags & ~3 | (flags & 1) << 1 | (flags & 2) >> 1
    elif what == "mirrored":
        uet[ses + 1] = int(f"{uet[ses + 1]:08b}"[::-1], 2)


def rebuild(frame):
    (ip_length,) = struct.unpack_from(">H", frame, ETHERNET + 2)
    head, uet = frame[: ETHERNET + IP + UDP], frame[ETHERNET + IP + UDP : ETHERNET + ip_length]
    for name in sys.argv[1:]:
        change(name, uet)
    struct.pack_into(">H", head, ETHERNET + 2, IP + UDP + len(uet))
    struct.pack_into(">H", head, ETHERNET + IP + 4, UDP + len(uet))
    struct.pack_into(">H", head, ETHERNET + 10, 0)
    total = sum(struct.unpack_from(">10H", head, ETHERNET))
    struct.pack_into(">H", head, ETHERNET + 10, -total % 0xFFFF)
    return (head + uet).ljust(60, b"\0")


source, sink = sys.stdin.buffer, sys.stdout.buffer
sink.write(source.read(24))
while record := source.read(16):
    seconds, fraction, size, _ = struct.unpack("=4I", record)
    packet = rebuild(bytearray(source.read(size)))
    sink.write(struct.pack("=4I", seconds, fraction, len(packet), len(packet)) + packet)
