import asyncio
import os
import time

import pytest

from structpr.core.errors import LimitError, StructprError
from structpr.workbench.worker import OutdatedError, Worker
from tests.workbench.drivers import compile_for


def test_jobs_that_are_outdated_abandoned_or_fatal_leave_the_worker_usable():
    async def work(worker):
        first = await worker.run("a", os.getpid)
        abandoned = asyncio.ensure_future(worker.run("a", time.sleep, 0.2))
        await asyncio.sleep(0.05)
        abandoned.cancel()
        assert await worker.run("b", os.getpid) == first

        endless = asyncio.ensure_future(worker.run("a", time.sleep, 1000))
        await asyncio.sleep(0.05)
        assert await worker.run("a", os.getpid) != first
        with pytest.raises(OutdatedError):
            await endless
        with pytest.raises(StructprError, match="stopped without an answer"):
            await worker.run("a", os._exit, 1)

        await worker.run("a", compile_for, 0)  # so that its imports are not on the clock below
        worker.seconds = 0.5
        assert await worker.run("a", compile_for, 1) == "compiled"
        assert await worker.run("a", time.sleep, 0.7, size=10**7) is None
        with pytest.raises(LimitError, match="cancelled"):
            await worker.run("a", time.sleep, 1000)

        unfinished = [asyncio.ensure_future(worker.run(n, time.sleep, 1000)) for n in range(2)]
        await asyncio.sleep(0.05)
        await worker.stop()
        for job in unfinished:
            with pytest.raises(OutdatedError):
                await job

    asyncio.run(work(Worker(500)))


def test_a_process_that_is_slow_to_start_is_given_up_and_tried_again():
    async def work(worker):
        await worker.start()
        with pytest.raises(StructprError, match="did not start in"):
            await worker.run("a", abs, -1)
        worker.start_seconds = 500
        assert await worker.run("a", abs, -1) == 1
        await worker.stop()

    asyncio.run(work(Worker(500, start_seconds=0.001)))


def test_a_job_that_reads_standard_input_does_not_wait_for_the_listener():
    async def work(worker):
        assert await worker.run("a", os.read, 0, 1) == b""
        await worker.stop()

    asyncio.run(work(Worker(30)))
