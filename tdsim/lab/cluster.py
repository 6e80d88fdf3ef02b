"""Running a sweep on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version

import tdsim
from tdsim.core.errors import RunError

_TIMEOUT_SECONDS = 10


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """Connect to a scheduler, and yield an executor and how many tasks keep its workers busy."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise RunError('A Dask cluster needs the dask extra: pip install "tdsim[dask]".') from None
    try:
        get_address_host_port(address)  # a Client takes 20 seconds to give up on a malformed address
        client = Client(address, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise RunError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
            versions = set(client.run(version, "tdsim").values())
        except TimeoutError:
            raise RunError(f"The Dask scheduler at {address} has no workers.") from None
        except PackageNotFoundError:
            versions = set()
        if versions != {tdsim.__version__}:
            raise RunError(f"Every worker at {address} needs tdsim {tdsim.__version__} installed.")
        # Two tasks a thread, so that none waits for the network between them.
        yield client.get_executor(pure=False), 2 * sum(client.nthreads().values())
