// The modules whose data files lexicon.mk copies. None of their code is compiled, so go.mod does not list them.
module duckdb-paimon-go

go 1.26.0

require (
	github.com/blevesearch/bleve/v2 v2.6.3
	github.com/yanyiwu/gojieba v1.4.6
)
