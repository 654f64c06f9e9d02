package indextest

import (
	"context"
	"os"
	"testing"
	"time"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// JavaFile is an index file that Java wrote.
type JavaFile struct {
	*plan.Index
	Data  []byte
	Codec key.Codec
	Keys  key.Meta
}

// JavaFiles returns the index files of one type in a table of testdata/.
func JavaFiles(t testing.TB, name, indexType string) (files []JavaFile) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env := paimontest.Env(t)
	tbl, err := table.Open(context.Background(), env, catalog.At(paimontest.Table(name)), nil, time.UTC)
	check(err)
	buckets, err := plan.Buckets(context.Background(), env, tbl)
	check(err)
	for _, b := range buckets {
		for _, ix := range b.Indexes {
			if ix.Type != indexType {
				continue
			}
			var keyTypes []*types.Type
			for _, id := range ix.Global.Fields {
				keyTypes = append(keyTypes, tbl.Schema.Fields[types.IndexOf(tbl.Schema.Fields, id)].Type)
			}
			f := JavaFile{Index: ix}
			f.Data, err = os.ReadFile(ix.Path)
			check(err)
			f.Codec, err = key.NewCodec(keyTypes...)
			check(err)
			f.Keys, err = f.Codec.DecodeMeta(ix.Global.Meta)
			check(err)
			files = append(files, f)
		}
	}
	return files
}
