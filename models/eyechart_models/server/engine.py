"""Keeps a fixed number of calls in flight, and hands on each outcome as it arrives."""

import asyncio
import base64
import gc
import threading
from asyncio import Semaphore
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

from eyechart.core.backend import Call, Plan
from eyechart.core.console import count, say
from eyechart.core.errors import BadInput, EyechartError
from eyechart.core.images import ImageLibrary
from eyechart.core.records import Outcome
from eyechart.core.settings import BackendSettings, ModelSettings, Pacing
from eyechart_models.prefetch import by_image, failed
from eyechart_models.server.endpoint import Endpoint
from eyechart_models.server.replies import Fatal, Fault, Garbled, Rejected, Transient

DataUrls = dict[str, str]  # by the image's digest
_FAILURES_IN_A_ROW = 200  # then the server is down, and more retries only cost time


def plan_server(checkpoint: Path, model: ModelSettings, backend: BackendSettings) -> Plan:
    sent = dict(backend.options)
    if model.template_options:  # under vLLM's and SGLang's name
        sent["chat_template_kwargs"] = sent.get("chat_template_kwargs", {}) | model.template_options
    endpoint = Endpoint(model.path or "", backend.model_copy(update={"options": sent}))

    def load() -> ServerEngine:
        check(None)
        gc.freeze()  # or each collection would walk the client library's thousands of classes
        return ServerEngine(endpoint, backend)

    def check(trial: Call | None) -> None:
        try:
            asyncio.run(endpoint.check(trial))
        except (Fatal, Garbled, Rejected) as fault:
            raise BadInput(f"Cannot use {endpoint.url}: {endpoint.redacted(fault)}.") from None
        except (Transient, TimeoutError) as fault:
            cause = endpoint.redacted(fault) or "slow"
            say(f"Warning: a trial call to {endpoint.url} failed: {cause}")
        except Fault:
            pass  # it came from a model that is there

    # A name means nothing without its server, unless the user vouches for it with a revision.
    where = {"revision": model.revision} if model.revision else {"url": endpoint.url}
    options = {"options": backend.options} if backend.options else {}
    settings = {"served": model.path} | where | options
    reason = f"up to {count(backend.concurrency, 'call')} at once"
    return Plan("server", "", endpoint.url, reason, load, settings, check)


class ServerEngine:
    def __init__(self, endpoint: Endpoint, pacing: Pacing) -> None:
        self._endpoint, self._pacing = endpoint, pacing
        self._failures_in_a_row = 0
        self._stop: Exception | None = None

    def generate(self, calls: Sequence[Call], images: ImageLibrary) -> Iterator[list[Outcome]]:
        """At most twice the concurrency are waiting, in flight or unrecorded, so a kill repeats no
        more calls than that."""
        concurrency = self._pacing.concurrency
        slots, unrecorded = Semaphore(concurrency), 0
        finished: SimpleQueue[Future[Outcome | None]] = SimpleQueue()
        with _event_loop(self._endpoint) as loop, ThreadPoolExecutor(1, "images") as reader:
            unsent = (
                self._ask(call, urls, slots)
                for group in by_image(calls)
                for urls in [reader.submit(_data_urls, group[0].request.images, images)]
                for call in group
            )
            while True:
                for asking in islice(unsent, 0 if self._stop else 2 * concurrency - unrecorded):
                    asyncio.run_coroutine_threadsafe(asking, loop).add_done_callback(finished.put)
                    unrecorded += 1
                if not unrecorded:
                    break
                results = [finished.get().result() for _ in range(finished.qsize() or 1)]
                if outcomes := [each for each in results if each]:
                    yield outcomes
                unrecorded -= len(results)
        if self._stop:
            raise self._stop

    async def _ask(self, call: Call, urls: Future[DataUrls], slots: Semaphore) -> Outcome | None:
        """After a stop no call is sent, while those in flight may end and are kept."""
        endpoint = self._endpoint
        try:
            async with slots:
                images = urls.result() if urls.done() else await asyncio.wrap_future(urls)
                if self._stop:
                    return None
                output = await endpoint.ask(call, images, self._pacing.retries)
        except BadInput as error:  # its image cannot be read
            return failed([call], error)[0]
        except Fault as fault:
            message = endpoint.redacted(fault)
            self._failures_in_a_row += isinstance(fault, Transient)
            if isinstance(fault, Fatal):
                self._stop = BadInput(f"Cannot use {endpoint.url}: {message}.")
            elif self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                self._stop = EyechartError(f"{_FAILURES_IN_A_ROW} calls in a row failed: {message}")
            return Outcome(call.key, error=message)
        except Exception as error:  # it is raised once the other replies have been recorded
            self._stop = self._stop or error
            return None
        self._failures_in_a_row = 0
        return Outcome(call.key, output)


@contextmanager
def _event_loop(endpoint: Endpoint) -> Iterator[asyncio.AbstractEventLoop]:
    """The loop has a thread of its own, so that calls go on while outcomes are recorded."""
    client, loop = endpoint.connect(), asyncio.new_event_loop()

    def run() -> None:
        loop.run_forever()
        for task in asyncio.all_tasks(loop):  # their replies would be paid for, and kept by no one
            task.cancel()
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(client.close())

    thread = threading.Thread(target=run, name="calls", daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


def _data_urls(digests: Sequence[str], images: ImageLibrary) -> DataUrls:
    files = {digest: images.as_file(digest) for digest in digests}
    return {
        digest: f"data:{kind};base64,{base64.b64encode(data).decode()}"
        for digest, (kind, data) in files.items()
    }
