"""One concolic run under Triton, which has no loader and no libc: here is just enough of both."""

from __future__ import annotations  # Triton does not export its classes

from collections.abc import Callable
from dataclasses import dataclass

import triton
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

from protocol import SYMBOLIC, Task

# Programs stay at their linked addresses, which are below all of these.
IMPORTS, HEAP, STACK = 0x1000_0000, 0x2000_0000, 0x7FFF_0000
MAIN_RETURNS = IMPORTS - 1
R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_RELATIVE = 6, 7, 8
LONGEST_INSTRUCTION = 15
MODES = ("ALIGNED_MEMORY", "AST_OPTIMIZATIONS", "CONSTANT_FOLDING", "ONLY_ON_SYMBOLIZED")


class UnsupportedError(Exception):
    """The run met what Triton or this driver lacks."""


@dataclass(frozen=True)
class Image:
    entry: int
    contents: list[tuple[int, bytes]]
    imports: dict[int, str]  # by the address that stands for each


def load(path: str) -> Image:
    with open(path, "rb") as file:
        elf = ELFFile(file)
        contents = [(segment["p_vaddr"], segment.data()) for segment in elf.iter_segments("PT_LOAD")]
        imports = {MAIN_RETURNS: "main_returns"}
        for section in elf.iter_sections():
            if not isinstance(section, RelocationSection):
                continue
            symbols = elf.get_section(section["sh_link"])
            for relocation in section.iter_relocations():
                if relocation["r_info_type"] == R_X86_64_RELATIVE:
                    value = relocation["r_addend"]
                elif relocation["r_info_type"] in (R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT):
                    value = IMPORTS + len(imports)
                    imports[value] = symbols.get_symbol(relocation["r_info_sym"]).name
                else:
                    continue
                contents.append((relocation["r_offset"], value.to_bytes(8, "little")))
        return Image(elf["e_entry"], contents, imports)


class Process:
    """The symbolic bytes are numbered through the arguments and then standard input, as are Triton's variables."""

    def __init__(self, image: Image, task: Task, values: bytes) -> None:
        self.image, self.task = image, task
        self.context = triton.TritonContext(triton.ARCH.X86_64)
        self.registers = self.context.registers
        for mode in MODES:
            self.context.setMode(getattr(triton.MODE, mode), True)
        self.context.setSolver(triton.SOLVER.BITWUZLA)
        for address, data in image.contents:
            self.context.setConcreteMemoryAreaValue(address, data)
        self.set("rsp", STACK)
        self.set("rip", image.entry)
        self.heap = HEAP
        self.values = iter(values)
        self.argv = [self.place("program"), *map(self.place, task.args)]
        self.stdin, self.unread = self.place(task.stdin), len(task.stdin)
        self.stdout = ""
        self.status: triton.AstNode | None = None  # set at exit
        self.jump_buffers: dict[int, dict[str, int]] = {}

    def run(self, steps: int) -> bool:
        """Run until the exit or the target address, and return whether either came within so many steps."""
        context, rip, imports, target = self.context, self.registers.rip, self.image.imports, self.task.address
        for _ in range(steps):
            address = context.getConcreteRegisterValue(rip)
            if address == target:
                return True
            if address in imports:
                self.call(imports[address])
                if self.status is not None:
                    return True
                continue
            instruction = triton.Instruction(address, context.getConcreteMemoryAreaValue(address, LONGEST_INSTRUCTION))
            try:
                fault = context.processing(instruction)
            except TypeError as error:
                raise UnsupportedError(f"cannot decode the instruction at {address:#x}") from error
            if fault != triton.EXCEPTION.NO_FAULT:
                raise UnsupportedError(f"cannot run {instruction.getDisassembly()}")
        return False

    def call(self, name: str) -> None:
        """Return to the caller first, so that a hook can go elsewhere."""
        hook: Callable[..., int | None] | None = getattr(self, "libc_" + name.lstrip("_"), None)
        if hook is None:
            raise UnsupportedError(f"no hook for {name}")
        self.set("rip", self.context.getConcreteMemoryValue(triton.MemoryAccess(self.get("rsp"), 8)))
        self.set("rsp", self.get("rsp") + 8)
        result = hook(*map(self.get, ("rdi", "rsi", "rdx")))
        if result is not None:
            self.set("rax", result)

    def get(self, register: str) -> int:
        return int(self.context.getConcreteRegisterValue(getattr(self.registers, register)))

    def set(self, register: str, value: int) -> None:
        self.context.setConcreteRegisterValue(getattr(self.registers, register), value)

    def string(self, address: int) -> str:
        return bytes(self.context.getConcreteMemoryAreaValue(address, 256)).partition(b"\0")[0].decode()

    def place(self, template: str) -> int:
        address = self.libc_malloc(len(template) + 1)
        for at, byte in enumerate(template.encode(), address):
            self.context.setConcreteMemoryValue(at, next(self.values) if byte == SYMBOLIC else byte)
            if byte == SYMBOLIC:
                self.context.symbolizeMemory(triton.MemoryAccess(at, 1))
        return address

    def libc_libc_start_main(self, main: int, *_: int) -> int:
        argv = self.libc_malloc(8 * len(self.argv) + 8)
        self.context.setConcreteMemoryAreaValue(argv, b"".join(arg.to_bytes(8, "little") for arg in self.argv))
        self.set("rsp", self.get("rsp") - 8)
        self.context.setConcreteMemoryValue(triton.MemoryAccess(self.get("rsp"), 8), MAIN_RETURNS)
        for register, value in (("rdi", len(self.argv)), ("rsi", argv), ("rip", main)):
            self.set(register, value)
        return 0

    def libc_main_returns(self, *_: int) -> int:
        self.status = self.context.getRegisterAst(self.registers.al)
        return 0

    def libc_exit(self, *_: int) -> int:
        self.status = self.context.getRegisterAst(self.registers.dil)
        return 0

    def libc_malloc(self, size: int, *_: int) -> int:
        address, self.heap = self.heap, self.heap + (size + 31 & ~15)
        return address

    def libc_calloc(self, count: int, size: int, *_: int) -> int:
        return self.libc_malloc(count * size)

    def libc_memcpy(self, to: int, source: int, size: int) -> int:
        for i in range(size):
            byte = self.context.newSymbolicExpression(self.context.getMemoryAst(triton.MemoryAccess(source + i, 1)))
            self.context.assignSymbolicExpressionToMemory(byte, triton.MemoryAccess(to + i, 1))
        return to

    def libc_read(self, _: int, buffer: int, size: int) -> int:
        size = min(size, self.unread)
        self.libc_memcpy(buffer, self.stdin, size)
        self.stdin, self.unread = self.stdin + size, self.unread - size
        return size

    def libc_getchar(self, *_: int) -> int | None:
        if self.unread == 0:
            return 0xFFFF_FFFF
        byte = self.context.getMemoryAst(triton.MemoryAccess(self.stdin, 1))
        widened = self.context.newSymbolicExpression(self.context.getAstContext().zx(56, byte))
        self.context.assignSymbolicExpressionToRegister(widened, self.registers.rax)
        self.stdin, self.unread = self.stdin + 1, self.unread - 1
        return None

    def libc_write(self, _: int, __: int, size: int) -> int:
        return size

    def libc_printf(self, template: int, first: int, second: int) -> int:
        """Enough for two numbers."""
        text = self.string(template).replace("%s", "%x")
        self.stdout += text % (first, second)[: text.count("%")]
        return 0

    def libc_strtol(self, text: int, *_: int) -> int:
        return int(self.string(text))

    def libc_setjmp(self, buffer: int, *_: int) -> int:
        saved = ("rip", "rsp", "rbp", "rbx", "r12", "r13", "r14", "r15")
        self.jump_buffers[buffer] = {register: self.get(register) for register in saved}
        return 0

    def libc_longjmp(self, buffer: int, value: int, *_: int) -> int:
        for register, saved in self.jump_buffers[buffer].items():
            self.set(register, saved)
        return value
