"""The host's signals stay the host's, and a fault in Go's code stays an error."""

import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from hosts import ORDERS, command, printed

# No query makes the core dereference nil, so this hands a request at address 8 to its attach: see bridge/paimon.h.
FAULT = """
import ctypes, faulthandler, resource
from ctypes import CFUNCTYPE, c_size_t

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

def fault_in_go():
    (path,) = (fd.path for fd in os.scandir("/proc/self/fd") if "paimon-core" in os.path.realpath(fd.path))
    functions = ctypes.CDLL(path).paimon_core_functions
    functions.restype = ctypes.POINTER(c_size_t)
    check_signals, _, _, attach = functions()[:4]
    CFUNCTYPE(None)(check_signals)()
    error = (ctypes.c_char_p * 2)()
    CFUNCTYPE(None, *[c_size_t] * 4)(attach)(0, 8, 1, ctypes.addressof(error))
    return b"nil pointer dereference" in error[1]
"""

SEQUENCES = {
    "without faulthandler": "count(db)",
    "enabled before": "faulthandler.enable(); count(db)",
    "enabled after": "count(db); faulthandler.enable()",
    "enabled before and disabled after": "faulthandler.enable(); count(db); faulthandler.disable()",
    "again and again": "[(faulthandler.disable(), count(db), faulthandler.enable(), count(db)) for _ in range(12)]",
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_fault_in_go_is_an_error_and_one_in_the_host_is_the_hosts(root: Path, name: str) -> None:
    script = f"""
        db = connect()
        {SEQUENCES[name]}
        print(fault_in_go(), count(db))
        ctypes.string_at(8)
    """
    done = subprocess.run(
        command(FAULT + textwrap.dedent(script)), cwd=root, capture_output=True, text=True, timeout=120
    )
    assert (done.stdout, done.returncode) == (f"True {ORDERS}\n", -signal.SIGSEGV)
    reports = 0 if name.startswith("without") or "disabled" in name else 1
    assert done.stderr.count("Fatal Python error: Segmentation fault") == reports
    assert "goroutine" not in done.stderr


def test_core_neither_takes_nor_sends_signals(root: Path) -> None:
    # Go would preempt by SIGURG, which makes the host's system calls fail with EINTR.
    script = """
        def dispositions():
            return [line for line in open("/proc/self/status") if line.startswith(("SigIgn", "SigCgt"))]
        def caught_and_ignored():
            return [int(line.split()[1], 16) & ~(1 << signal.SIGSEGV - 1) for line in dispositions()]

        urgent = []
        signal.signal(signal.SIGURG, lambda *_: urgent.append(1))
        db = connect()
        before = caught_and_ignored()
        db.execute(ENDLESS.replace("1000000", "30")).fetchall()
        print(caught_and_ignored() == before, len(urgent))
        signal.raise_signal(signal.SIGURG)
        print(len(urgent))
    """
    assert printed(root, script) == ["True 0", "1"]


def test_late_handler_does_not_run_on_a_goroutines_stack(root: Path) -> None:
    # C's signal() asks for no stack of the handler's own. The handler is a function that does nothing of note.
    script = """
        import ctypes
        libc = ctypes.CDLL(None)
        db = connect(threads=1)
        count(db)
        libc.signal(signal.SIGALRM, libc.getpid)
        signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
        print({count(db) for _ in range(30)})
        signal.setitimer(signal.ITIMER_REAL, 0)
        action = (ctypes.c_int * 38)()
        libc.sigaction(signal.SIGALRM, None, action)
        SA_FLAGS, SA_ONSTACK = 34, 0x08000000
        print(bool(action[SA_FLAGS] & SA_ONSTACK))
    """
    assert printed(root, script) == [str({ORDERS}), "True"]
