from enum import IntEnum


class ExitCode(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    ERROR = 2
    GATE_UNDECIDED = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143
