-- What `make demo` runs. Java Paimon wrote both tables.
.mode duckbox
.echo on

-- One customer's orders among 20,000, through the BTree index of a primary-key table.
FROM paimon_scan('testdata/demo-orders/table') WHERE customer_id = 1042 ORDER BY order_id;

-- What that took.
SELECT files_read, rows_read, bytes_read, indexes, notes FROM paimon_scan_stats();

-- The five products in stock that are nearest to a vector, through an ivf-flat index.
SELECT product_id, name, brand, price, _distance
FROM paimon_vector_search('testdata/demo-products/table', 'embedding', [0.8, 0, 0, 0, 0, 0, 0, 0], 5)
WHERE in_stock;

SELECT files_read, rows_read, bytes_read, indexes, notes FROM paimon_scan_stats();
