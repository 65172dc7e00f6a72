"""Runs a task with angr."""

import io
import logging
from collections import Counter

import angr
import claripy

from protocol import SYMBOLIC, Task, report, report_answer, start


class StartMain(angr.SIM_PROCEDURES["glibc"]["__libc_start_main"]):  # type: ignore[misc]
    """Exits with what main returns; angr's own summary exits with 0."""

    def after_main(self, main: object, argc: object, argv: object, init: object, fini: object) -> None:
        self.exit(self.state.regs.eax)


def symbolic(template: str, name: str) -> claripy.ast.BV:
    parts = [
        claripy.BVS(f"{name}_{at}", 8) if byte == SYMBOLIC else claripy.BVV(byte, 8)
        for at, byte in enumerate(template.encode())
    ]
    return claripy.Concat(*parts) if parts else claripy.BVV(b"")


class Session:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.args = [symbolic(arg, f"arg{i}") for i, arg in enumerate(task.args)]
        self.stdin = symbolic(task.stdin, "stdin")
        self.errors: Counter[str] = Counter()
        self.project = angr.Project(task.program, auto_load_libs=task.libraries)
        self.project.hook_symbol("__libc_start_main", StartMain(), replace=True)
        self.manager = self.project.factory.simulation_manager(self.first_state())

    def first_state(self) -> angr.SimState:
        options = {angr.options.ZERO_FILL_UNCONSTRAINED_MEMORY, angr.options.ZERO_FILL_UNCONSTRAINED_REGISTERS}
        if self.task.unicorn:
            if angr.state_plugins.unicorn_engine.unicorn is None:
                raise RuntimeError("angr cannot load unicorn")
            options |= angr.options.unicorn
        factory = self.project.factory
        return (factory.full_init_state if self.task.libraries else factory.entry_state)(
            args=[self.task.program, *self.args],
            env={"LC_ALL": "C"},
            stdin=angr.SimFileStream("stdin", content=self.stdin, has_end=True),
            add_options=options,
        )

    def take(self, stash: str) -> list[angr.SimState]:
        """Empty a stash, so that finished states hold no memory."""
        states: list[angr.SimState] = list(self.manager.stashes[stash])
        self.manager.drop(stash=stash)
        self.errors.update(str(record.error) for record in self.manager.errored)
        self.manager.errored.clear()
        return states

    def run(self) -> None:
        self.manager.run()
        for state in self.take("deadended"):
            if self.task.unicorn and not any("Unicorn" in step for step in state.history.descriptions):
                raise RuntimeError("angr did not use unicorn")
            report("output", text=state.posix.dumps(1).decode())

    def paths(self) -> None:
        self.manager.use_technique(angr.exploration_techniques.DFS())
        while self.manager.active:
            self.manager.step()
            for _ in self.take("deadended"):
                report("path")

    def reach_address(self, address: int) -> None:
        program = self.project.loader.main_object
        while self.manager.active:
            self.manager.explore(find=address - program.linked_base + program.mapped_base)
            for state in self.take("found"):
                self.answer(state)

    def reach_status(self, status: int) -> None:
        while self.manager.active:
            self.manager.step()
            for state in self.take("deadended"):
                for event in state.history.recent_events:
                    if event.type == "terminate":
                        state.add_constraints(event.objects["exit_code"][7:0] == status)
                        self.answer(state)

    def answer(self, state: angr.SimState) -> None:
        if state.satisfiable():
            # One model gives all the parts, since constraints may tie them together.
            parts = [*self.args, self.stdin]
            data = io.BytesIO(state.solver.eval(claripy.Concat(*parts), cast_to=bytes))
            *args, stdin = [data.read(len(part) // 8) for part in parts]
            report_answer(args, stdin)


def main() -> None:
    task = start()
    logging.disable(logging.WARNING)
    session = Session(task)
    if task.mode == "run":
        session.run()
    elif task.mode == "paths":
        session.paths()
    elif task.address is not None:
        session.reach_address(task.address)
    elif task.status is not None:
        session.reach_status(task.status)
    report("end", text="".join(error for error, _ in session.errors.most_common(1)))


if __name__ == "__main__":
    main()
