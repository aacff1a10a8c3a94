"""The real worker within the tests' process, which has already imported its libraries. A child
takes a second to start, and seven with torch."""

import gc

from eyechart.core.errors import BadInput, explain
from eyechart.core.records import codec
from eyechart.runner.pool import Failure
from eyechart.runner.worker import Worker

PROCESS = "eyechart.runner.pool.ModelProcess"


def as_received(message):
    kind = codec(type(message))
    return kind.validate_json(kind.dump_json(message, by_alias=True, exclude_defaults=True))


class InProcess:
    """Takes the place of `ModelProcess`. It cannot crash, hang or have variables of its own."""

    def __init__(self, assignment, environment):
        self.identity, self.is_idle, self._replies = None, True, []
        self._worker = Worker(as_received(assignment), self._replies.append)

    def do(self, work, on_progress):
        self._replies.clear()
        try:
            self._worker.do(as_received(work))
            cause = self._replies[-1].error
        except BadInput as error:
            raise BadInput(explain(error)) from None
        except Exception as error:
            self.is_idle, cause = False, explain(error)
        for reply in map(as_received, self._replies):
            self.identity = reply.identity or self.identity
            on_progress(reply.progress)
        return Failure(work, cause) if cause else None

    def kill(self):
        self.is_idle = False

    ask_to_exit = kill

    def close(self):
        self._worker.close()
        gc.enable()  # a worker turns it off until its model has loaded
