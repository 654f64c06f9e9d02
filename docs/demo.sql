-- What `make demo` runs.
.mode duckbox
.echo on

-- A plain file becomes a Paimon table.
ATTACH 'build/demo' AS lake (TYPE paimon, CREATE_IF_NOT_EXISTS);
CREATE SCHEMA lake.shop;
CREATE TABLE lake.shop.orders
WITH ('row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true', 'deletion-vectors.enabled' = 'true')
AS FROM 'testdata/demo-orders/expected/latest.parquet';

-- One customer's orders among 20,000, through a BTree index, and what that took.
CALL paimon_create_index('lake.shop.orders', 'customer_id');
FROM lake.shop.orders WHERE customer_id = 1042 ORDER BY order_id;
SELECT files_read, rows_read, bytes_read, indexes, notes FROM paimon_scan_stats();

-- Each change is a snapshot.
UPDATE lake.shop.orders SET status = 'returned' WHERE customer_id = 1042;
SELECT snapshot_id, commit_kind, delta_record_count FROM paimon_snapshots('lake.shop.orders');

-- The five products in stock that are nearest to a vector, through a private index, which any table can have.
CREATE TABLE lake.shop.products AS FROM 'testdata/demo-products/expected/latest.parquet';
SET paimon_index_directory = 'build/demo/indexes';
CALL paimon_create_index('lake.shop.products', 'embedding', type := 'ivf-flat', scope := 'private');
SELECT product_id, name, brand, price, _distance
FROM paimon_vector_search('lake.shop.products', 'embedding', [0.8, 0, 0, 0, 0, 0, 0, 0], 5)
WHERE in_stock;
SELECT files_read, rows_read, bytes_read, indexes, notes FROM paimon_scan_stats();

-- By words and by that vector at once.
SELECT product_id, name, _score, _distance, _text_score
FROM paimon_hybrid_search('lake.shop.products', 'embedding', [0.8, 0, 0, 0, 0, 0, 0, 0], 'name', 'compact speakers', 5);
