"""The least time that a job's kernel could take: its instructions, as `pathfold explain` lists them, at their best."""

import ctypes
import re
from dataclasses import dataclass
from pathlib import Path

# Machine instructions for one element: on a CPU in single and double precision, then on a GPU. A GPU's doubles count
# those of its double-precision unit. Any other operation takes one.
INSTRUCTIONS = {
    ("normal",): (26, 56, 14, 20),
    ("uniform",): (22, 24, 12, 6),
    ("sobol",): (14, 16, 12, 6),
    ("exp", "expm1"): (8, 14, 2, 10),
    ("log", "log1p"): (10, 20, 2, 14),
    ("tail_exponent", "normal_cdf", "sin", "cos"): (12, 24, 8, 20),
    ("sqrt",): (4, 8, 1, 8),
    ("divide", "reciprocal"): (4, 8, 2, 8),
    ("lookup",): (16, 8, 4, 2),
    ("output",): (7, 7, 6, 6),
    ("gather", "concat", "state", "negate", "abs", "guard"): (0, 0, 0, 0),
}
WEIGHTS = {name: weights for names, weights in INSTRUCTIONS.items() for name in names}
INSTRUCTION = re.compile(r"(?:(v\d+)(?:\[(\d+)\])? = )?([a-z_]+)\(?(v\d+|state\d+)?")


@dataclass(frozen=True)
class Hardware:
    is_gpu: bool
    peak: dict[str, float]  # instructions on single elements a second, by precision


def one_core(devices: str) -> Hardware:
    """Two vector instructions a cycle. `devices` is what `pathfold devices` printed."""
    clock = re.search(r"cpu MHz\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())
    hertz = float(clock[1]) * 1e6 if clock else 3e9
    singles = 16 if "AVX-512" in devices else 8 if "AVX2" in devices else 4
    return Hardware(False, {"single": 2 * singles * hertz, "double": singles * hertz})


def first_gpu() -> Hardware:
    """Four warp instructions a cycle on each multiprocessor."""
    driver = ctypes.CDLL("libcuda.so.1")
    driver.cuInit(0)

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        if driver.cuDeviceGetAttribute(ctypes.byref(value), number, 0) != 0:
            raise SystemExit("the CUDA driver does not describe the first GPU")
        return value.value

    kilohertz, multiprocessors, singles_per_double = attribute(13), attribute(16), attribute(87)
    peak = 128 * multiprocessors * 1e3 * kilohertz
    return Hardware(True, {"single": peak, "double": peak / singles_per_double})


@dataclass(frozen=True)
class Floor:
    """Seconds for one path."""

    least: float  # without the regions that only some steps or paths enter
    with_regions: float


def floor_of(explained: str, hardware: Hardware, precision: str) -> Floor:
    listing, _, source = explained.partition("== Path program\n")[2].partition("== CUDA source")
    # The source has the listing's regions in order, with a literal for a condition that never changes.
    conditions = iter(re.findall(r"if \(any(?:\(|_element.*return )(.*)", source))
    column = 2 * hardware.is_gpu + (precision == "double")
    steps = forward_steps = 1
    regions: list[str] = []
    widths: dict[str, int] = {}
    least = with_regions = 0.0
    for line in map(str.strip, listing.splitlines()):
        if line.endswith(":"):
            if count := re.search(r"\d+", line):
                forward_steps = int(count[0])
            steps = forward_steps if line.startswith("each") else 1
        elif line.startswith("if any"):
            regions.append(next(conditions, "")[:9])
        elif line == "}":
            regions.pop()
        elif found := INSTRUCTION.match(line):
            value, op, operand = found[1], found[3], found[4]
            width = widths[value] = int(found[2] or 1)
            elements = {"triangular": width * (width + 1) // 2, "reduce": widths.get(operand, 2) - 1}.get(op, width)
            cost = steps * elements * WEIGHTS.get(op, (1, 1, 1, 1))[column] / hardware.peak[precision]
            least += cost * all(region == "Real(1.0)" for region in regions)
            with_regions += cost * ("Real(0.0)" not in regions)
    return Floor(least, with_regions)
