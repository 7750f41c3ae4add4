"""Records what a GPU gives for the tables in tests/unit/devices/numerics, so that CI can check the host.

PYTHONPATH=tests/unit python scripts/record_gpu_numerics.py

Run it on a GPU of compute capability 9.0 after changing a table or its inputs.
"""

import numpy as np
from numeric_tables import FILE_OF, RECORD, record_of, run_table

from kernelproof.devices import open_device


def main() -> None:
    gpu = open_device("cuda")
    arrays = {"made_on": np.array(gpu.describe())}
    for table in FILE_OF:
        arrays |= record_of(table, run_table(gpu, table))
    np.savez_compressed(RECORD, **arrays)
    print(f"wrote {RECORD} on {arrays['made_on']}")


if __name__ == "__main__":
    main()
