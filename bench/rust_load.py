"""Has paimon-rust load Parquet files from memory into an empty table, and prints the milliseconds, commit included.

It runs in that library's own environment: rust_load.py WAREHOUSE DATABASE.TABLE FILE...
"""

import sys
import time

import pyarrow.parquet
from pypaimon_rust.datafusion import PaimonCatalog

warehouse, name, *files = sys.argv[1:]
batches = pyarrow.parquet.read_table(files).to_batches()
start = time.perf_counter()
builder = PaimonCatalog({"warehouse": warehouse}).get_table(name).new_batch_write_builder()
writer = builder.new_write()
for batch in batches:
    writer.write_arrow(batch)
builder.new_commit().commit(writer.prepare_commit())
print((time.perf_counter() - start) * 1000)
