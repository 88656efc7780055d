"""The AXI4-Lite register map. The Verilog, the C header, the loader and the README all come from this."""

from struct import pack
from zlib import crc32

from pulse2rtl.codegen.stores import INDEX_BITS, WORD_BITS, Loading
from pulse2rtl.design import Design
from pulse2rtl.design.design import GAIN_BITS, UNITY_GAIN
from pulse2rtl.design.front_end import LEAST_HOLD_OFF, MAX_HOLD_OFF
from pulse2rtl.manifest import Port, Register

ADDRESS_BITS = 8
OFFSETS = {
    "format": 0x00,
    "results": 0x04,
    "threshold": 0x08,
    "hold_off": 0x0C,
    "triggers": 0x10,
    "dropped": 0x14,
    "gain": 0x18,
    "load_start": 0x1C,
    "load_data": 0x20,
    "load_address": 0x24,
    "commit": 0x28,
    "status": 0x2C,
}
AXI_LITE_PORTS = [
    Port(name=f"s_axil_{name}", direction="input" if inward else "output", bits=bits)
    for name, inward, bits in (
        ("awaddr", True, ADDRESS_BITS),
        ("awvalid", True, 1),
        ("awready", False, 1),
        ("wdata", True, WORD_BITS),
        ("wstrb", True, WORD_BITS // 8),
        ("wvalid", True, 1),
        ("wready", False, 1),
        ("bresp", False, 2),
        ("bvalid", False, 1),
        ("bready", True, 1),
        ("araddr", True, ADDRESS_BITS),
        ("arvalid", True, 1),
        ("arready", False, 1),
        ("rdata", False, WORD_BITS),
        ("rresp", False, 2),
        ("rvalid", False, 1),
        ("rready", True, 1),
    )
]


def register_map(design: Design, *, loadable: bool, least_hold_off: int) -> list[Register]:
    def register(name: str, access: str, meaning: str, **setting: int) -> Register:
        return Register.model_validate(
            {"name": name, "offset": OFFSETS[name], "access": access, "meaning": meaning} | setting
        )

    registers = [
        register("format", "read", "Identifies the core's format; a load image carries the same number"),
        register("results", "read", "Results sent since reset"),
    ]
    if front := design.front_end:
        registers += [
            register(
                "threshold",
                "both",
                "Trigger level, in counts above the baseline",
                reset=front.threshold,
                least=1,
                most=design.window.span,
            ),
            register(
                "hold_off",
                "both",
                "Samples from one trigger to the next",
                reset=front.hold_off,
                least=max(least_hold_off, LEAST_HOLD_OFF),
                most=MAX_HOLD_OFF,
            ),
            register("triggers", "read", "Triggers since reset"),
            register("dropped", "read", "Triggers dropped since reset because the output was blocked"),
        ]
    if not loadable:
        meaning = f"Multiplies the charges from the next event on; {UNITY_GAIN} is 1"
        return [
            *registers,
            register("gain", "both", meaning, reset=design.gain, least=1, most=(1 << GAIN_BITS) - 1),
        ]
    return [
        *registers,
        register("load_start", "write", "An image's first write: the CRC-32 of the writes up to its commit"),
        register("load_data", "write", "The next word of an entry, the highest first"),
        register(
            "load_address", "write", f"Stores the entry in the idle bank: memory x 2^{INDEX_BITS} + index"
        ),
        register(
            "commit",
            "write",
            "Write the format number to swap the banks between events; refused unless the image is intact",
        ),
        register("status", "read", "Bit 0: busy swapping, so loading is refused. Bit 1: the bank in use"),
    ]


def load_image(loading: Loading, format_number: int) -> bytes:
    """One register write a line: the offset and the value, in hexadecimal."""
    writes = []
    for words, address in loading.image():
        writes += [*((OFFSETS["load_data"], word) for word in words), (OFFSETS["load_address"], address)]
    checksum = crc32(b"".join(pack("<I", value ^ offset) for offset, value in writes))
    writes = [(OFFSETS["load_start"], checksum), *writes, (OFFSETS["commit"], format_number)]
    return "".join(f"{offset:02x} {value:08x}\n" for offset, value in writes).encode()
