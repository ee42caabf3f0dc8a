"""Calls a peer in a process of its own: given what they do not support, they abort, hang or damage the heap."""

import faulthandler
import os
import pickle
import signal
import tempfile
from collections.abc import Callable
from typing import TypeVar

HANG_SECONDS = 600

Result = TypeVar("Result")

_is_child = False


class PeerFailed(Exception):
    pass


def isolated(function: Callable[[], Result]) -> Result:
    """Calls from within `function` share its process."""
    global _is_child
    if _is_child:
        try:
            return function()
        except (RuntimeError, ValueError) as error:
            raise PeerFailed(repr(error)) from None

    # A fork keeps the imports, which take far longer than most calls.
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        child = os.fork()
        if child == 0:
            _is_child, status = True, 1
            try:
                faulthandler.disable()
                signal.alarm(HANG_SECONDS)
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                pickle.dump(function(), answer)
                answer.flush()
                status = 0
            except Exception as error:
                os.write(2, repr(error).encode())
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != 0:
            log.seek(0)
            raise PeerFailed(f"status {status}: {log.read().decode(errors='replace')[-2000:]}")
        answer.seek(0)
        result: Result = pickle.load(answer)
        return result
