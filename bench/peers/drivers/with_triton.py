"""Runs a task with Triton: run an input, negate each new branch of its path, and run the solutions."""

from __future__ import annotations  # Triton does not export its classes

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import triton

from protocol import SYMBOLIC, Task, report, report_answer, start
from triton_process import Process, UnsupportedError, load

# A run that may never end is cut off, and tried again later with more steps.
FIRST_STEPS, MORE_STEPS = 5_000, 8


@dataclass(frozen=True)
class Seed:
    values: bytes
    settled: int  # so many branches were negated by its ancestors
    steps: int


def solve(process: Process, conditions: list[triton.AstNode], values: bytes) -> bytes | None:
    ast = process.context.getAstContext()
    query = ast.land([ast.bvtrue() == ast.bvtrue(), *conditions])
    model, status, _ = process.context.getModel(query, status=True)
    if status != triton.SOLVER_STATE.SAT:
        return None
    return bytes(model[i].getValue() if i in model else value for i, value in enumerate(values))


def children(process: Process, seed: Seed, ended: bool) -> Iterator[Seed]:
    """Solve for each only when it is asked for."""
    taken: dict[int, triton.AstNode] = {}  # by hash, since a loop may repeat a condition
    branches = process.context.getPathConstraints()
    for index, branch in enumerate(branches):
        condition = branch.getTakenPredicate()
        if index >= seed.settled and branch.isMultipleBranches() and condition.getHash() not in taken:
            other = next(side["constraint"] for side in branch.getBranchConstraints() if not side["isTaken"])
            if (values := solve(process, [*taken.values(), other], seed.values)) is not None:
                yield replace(seed, values=values, settled=index + 1)
        taken[condition.getHash()] = condition
    if not ended:
        yield replace(seed, settled=len(branches), steps=seed.steps * MORE_STEPS)


def offer(task: Task, values: bytes) -> None:
    remaining = iter(values)
    *args, stdin = [
        bytes(next(remaining) if byte == SYMBOLIC else byte for byte in template.encode())
        for template in (*task.args, task.stdin)
    ]
    report_answer(args, stdin)


def conclude(task: Task, process: Process, values: bytes) -> None:
    """Report on a run that got to its exit or to the target address."""
    if task.mode == "run":
        report("output", text=process.stdout)
    elif task.mode == "paths":
        report("path")
    elif process.status is None:
        offer(task, values)
    elif task.status is not None:
        solution = solve(process, [process.context.getPathPredicate(), process.status == task.status], values)
        if solution is not None:
            offer(task, solution)


def main() -> None:
    task = start()
    image = load(task.program)
    size = "".join([*task.args, task.stdin]).encode().count(SYMBOLIC)
    first = Seed(bytes(size), 0, FIRST_STEPS if task.mode == "reach" else sys.maxsize)
    families: deque[Iterator[Seed]] = deque([iter([first])])
    lack = ""
    while families:
        if (seed := next(families[-1], None)) is None:
            families.pop()
            continue
        process = Process(image, task, seed.values)
        try:
            if ended := process.run(seed.steps):
                conclude(task, process, seed.values)
        except UnsupportedError as error:
            lack, ended = str(error), True
        families.append(children(process, seed, ended))
        if task.mode == "reach":  # take turns; otherwise the search is depth-first
            families.rotate(2)
    report("end", text=lack)


if __name__ == "__main__":
    main()
