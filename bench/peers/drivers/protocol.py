"""What the harness asks of a driver, and how the driver answers. The other side is peer.go.

A driver has no time limit of its own. It reports as it goes, a line of JSON each, and the harness stops it.
"""

import base64
import json
import sys
from dataclasses import dataclass
from typing import Literal

SYMBOLIC = ord("?")


@dataclass(frozen=True)
class Task:
    """A program and what to do with it. In args and stdin, each ? is a symbolic byte."""

    mode: Literal["run", "paths", "reach"]
    program: str
    args: list[str]
    stdin: str
    address: int | None  # the target, as objdump prints it
    status: int | None  # or else the exit status to reach
    libraries: bool  # angr's summaries of libc do not suffice
    unicorn: bool


def start() -> Task:
    """Return the task. Call it once the imports are done, since that moment is timed."""
    report("ready")
    return Task(**json.loads(sys.argv[1]))


def report(kind: str, **fields: object) -> None:
    print(json.dumps({"kind": kind, **fields}), flush=True)


def report_answer(args: list[bytes], stdin: bytes) -> None:
    """Offer an input that reaches the target. An argument ends at its first NUL."""
    report("answer", args=[encode(arg.partition(b"\0")[0]) for arg in args], stdin=encode(stdin))


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()
