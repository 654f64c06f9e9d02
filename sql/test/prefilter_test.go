package test

import (
	"slices"
	"strings"
	"testing"
)

const prefilterTables = `
	CREATE MACRO products() AS 'testdata/demo-products/table';
	CREATE MACRO fixed() AS [0.8, 0, 0, 0, 0, 0, 0, 0];
	CREATE TABLE expected AS FROM 'testdata/demo-products/expected/latest.parquet';
	CREATE TABLE queries AS
		SELECT product_id AS qid, embedding AS v, nullif(brand, (SELECT min(brand) FROM expected)) AS qbrand,
			price AS qprice, [brand, NULL] AS qbrands
		FROM expected WHERE product_id % 500 = 8;
	CREATE TABLE allowed AS SELECT product_id AS id, brand AS abrand, product_id % 3 AS level FROM expected WHERE product_id % 37 = 0;
	CREATE TABLE nothing (id BIGINT)`

// Conditions on a search s, and on the query q that it runs for.
var whereConditions = []string{
	"s.category = ANY(['toys', 'office'])",
	"'y' = ANY(string_split(s.category, ''))",
	"s.category <> ALL(['audio', 'toys'])",
	"s.product_id IN (SELECT id FROM allowed)",
	"s.product_id IN (FROM nothing)",
	"s.product_id NOT IN (SELECT range * 2 FROM range(3000))",
	"s.product_id NOT IN (SELECT id FROM allowed UNION ALL SELECT NULL)",
	"(s.product_id, s.brand) IN (SELECT id, abrand FROM allowed)",
	"s.product_id IN (SELECT product_id FROM paimon_scan(products()) WHERE category = 'toys')",
	"s.product_id IN (WITH a AS MATERIALIZED (FROM allowed) SELECT id FROM a WHERE id IN (SELECT id FROM a WHERE level = 1))",
	"s.category = (SELECT 'toys')",
	"s.price > (SELECT avg(price) FROM expected) AND s.in_stock",
	"s.price > (SELECT avg(e.price) FROM expected e WHERE e.brand = s.brand)",
	"s.price >= ALL (SELECT price FROM expected WHERE product_id < 9)",
	"EXISTS (FROM allowed WHERE id = s.product_id)",
	"NOT EXISTS (FROM allowed WHERE id BETWEEN s.product_id AND s.product_id + 30)",
	"EXISTS (FROM allowed a WHERE a.id = s.product_id AND EXISTS (FROM allowed b WHERE b.id = a.id + 37 AND b.abrand < s.brand))",
	"s.product_id IN (SELECT id FROM allowed) OR s.category = (SELECT 'toys')",
	"s.product_id IN (SELECT id FROM allowed) AND s.category IN (SELECT 'toys') AND s.in_stock",
	"s.category = 'toys' AND EXISTS (FROM allowed)",
	"s.brand = q.qbrand",
	"s.brand <> q.qbrand",
	"s.brand IS DISTINCT FROM q.qbrand AND s.product_id <> q.qid",
	"s.product_id <> q.qid AND s.brand = q.qbrand AND s.in_stock",
	"s.price BETWEEN q.qprice - 1 AND q.qprice + 1",
	"s.brand = ANY(q.qbrands)",
	"list_distance(s.embedding, q.v) > 0.5",
	"s.brand = q.qbrand OR s.product_id IN (SELECT id FROM allowed)",
	"s.product_id IN (SELECT id FROM allowed WHERE level = q.qid % 3)",
	"s.price < (SELECT avg(price) FROM expected e WHERE e.brand = q.qbrand)",
	"EXISTS (FROM allowed WHERE id = s.product_id AND abrand = q.qbrand)",
	"s.brand = q.qbrand AND q.qid IN (SELECT product_id FROM expected WHERE in_stock)",
}

// Ways to search once for each query.
var whereShapes = []struct{ name, vector, sql string }{
	{"comma", "q.v", "SELECT qid, s.product_id FROM queries q, {search} s WHERE {condition}"},
	{"left join", "q.v", "SELECT qid, s.product_id FROM queries q LEFT JOIN LATERAL {search} s ON true WHERE ({condition}) AND s.price > 0"},
	{"lateral", "q.v", "SELECT qid, id FROM queries q, LATERAL (SELECT s.product_id AS id FROM {search} s WHERE {condition})"},
	{"one vector", "fixed()", "SELECT qid, id FROM queries q, LATERAL (SELECT s.product_id AS id FROM {search} s WHERE {condition})"},
	{"subquery", "q.v", "SELECT qid, unnest((SELECT list(s.product_id) FROM {search} s WHERE {condition})) FROM queries q"},
	{"nested", "q.v", "SELECT qid, unnest((SELECT (SELECT list(s.product_id) FROM {search} s WHERE {condition}))) FROM queries q"},
	{"ordinality", "q.v", "SELECT qid, s.product_id FROM queries q, {search} WITH ORDINALITY s WHERE ({condition}) AND ordinality <= 3"},
	{"one vector's ordinality", "fixed()", `SELECT qid, id FROM queries q,
		LATERAL (SELECT s.product_id AS id FROM {search} WITH ORDINALITY s WHERE ({condition}) AND ordinality <= 3)`},
	{"used twice", "q.v", `WITH found AS NOT MATERIALIZED (SELECT qid, s.product_id FROM queries q, {search} s WHERE {condition})
		FROM found INTERSECT ALL FROM found`},
}

// A search under a WHERE gives the rows that sorting Java's rows under it gives.
func TestWhereComesBeforeTopK(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.rows("%s", prefilterTables)
	// Rows at one distance may stand for each other.
	const distances = `SELECT qid, list_distance(embedding, %s) FROM (%s) found(qid, id) JOIN queries q USING (qid)
		JOIN expected ON id = product_id ORDER BY ALL`
	check := func(name, sql, vector, condition string, want [][]string) {
		// The index has 32 lists of whole vectors, so this is exact.
		search := "paimon_vector_search(products(), 'embedding', " + vector + ", 3, nprobe := 32)"
		got, err := c.try(distances, vector, strings.NewReplacer("{search}", search, "{condition}", condition).Replace(sql))
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s, WHERE %s:\ngot  %v, %v\nwant %v", name, condition, got, err, want)
		}
	}
	for _, condition := range whereConditions {
		want := map[string][][]string{}
		for _, vector := range []string{"q.v", "fixed()"} {
			want[vector] = c.rows(`SELECT qid, list_distance(s.embedding, %s) AS distance FROM queries q, expected s WHERE %s
				QUALIFY row_number() OVER (PARTITION BY qid ORDER BY distance) <= 3 ORDER BY ALL`, vector, condition)
		}
		for _, shape := range whereShapes {
			check(shape.name, shape.sql, shape.vector, condition, want[shape.vector])
		}
		if !strings.Contains(condition, "q.") {
			check("once", "SELECT qid, id FROM queries, (SELECT s.product_id AS id FROM {search} s WHERE {condition})", "fixed()", condition, want["fixed()"])
		}
	}
}
