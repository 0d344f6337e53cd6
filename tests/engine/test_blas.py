import subprocess
import sys

# In a process of its own, since any job in this one holds the limit too.
OVERLAPPING = """
from concurrent.futures import ThreadPoolExecutor

import numpy
from threadpoolctl import ThreadpoolController

from clusterdeck.engine.running.blas import one_blas_thread

pools = ThreadpoolController().select(user_api="blas")
users = [(ThreadPoolExecutor(1), one_blas_thread()) for _ in range(2)]
before = pools.info()
for thread, limit in users:
    thread.submit(limit.__enter__).result()
for thread, limit in users:
    assert all(pool["num_threads"] == 1 for pool in pools.info())
    thread.submit(limit.__exit__, None, None, None).result()
assert pools.info() == before
"""


def test_the_limit_is_lifted_though_another_thread_set_it():
    subprocess.run([sys.executable, "-c", OVERLAPPING], check=True)
