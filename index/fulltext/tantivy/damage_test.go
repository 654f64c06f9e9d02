package tantivy_test

import (
	"bytes"
	"errors"
	"path"
	"reflect"
	"strings"
	"testing"

	"duckdb-paimon-go/index/fulltext/fttest"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
)

func dumpBytes(t *testing.T, env *query.Env, data []byte) (inverted, error) {
	x, err := tantivy.FromBytes("file.index", data)
	if err != nil {
		return nil, err
	}
	return dump(t.Context(), env, x, "all", "even", "t299")
}

func isRefusal(err error) bool {
	blamed, _ := fault.Blamed(err)
	return (errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrUnsupported)) && strings.Contains(err.Error(), blamed) && blamed != ""
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		old, new string
		kind     error
		message  string
	}{
		{"PFTIDX01", "PFTIDX02", fault.ErrUnsupported, `the format "PFTIDX02"`},
		{"PFTIDX01", "PAR1PAR1", fault.ErrCorrupt, "does not begin with PFTIDX01"},
		{"01\x00\x00\x00\x01", "01\x00\x00\x00\x02", fault.ErrUnsupported, "format version 2"},
		{"\x00\x01\x00", "\x00\x01\x7f", fault.ErrCorrupt, "its header claims"},
		{"v0.26.1", "v0.27.0", fault.ErrUnsupported, "tantivy v0.27.0"},
		{`["text"]`, `["",""] `, fault.ErrUnsupported, "2 text fields"},
		{`"stem"`, `"trim"`, fault.ErrUnsupported, "trim"},
		{`"tokenizer":{`, `"tokenizes":{`, fault.ErrCorrupt, "no tokenizer"},
		{`"deletes": null`, `"deletes": {  }`, fault.ErrUnsupported, "deleted documents"},
		{`"document_count":3`, `"document_count":2`, fault.ErrCorrupt, "counts 2 documents"},
		{`"position"`, `"freq"    `, fault.ErrCorrupt, "disagree about the field"},
		{`.fieldnorm"`, `.fieldnorn"`, fault.ErrCorrupt, "it lacks"},
		{`"offset":258`, `"offset":100`, fault.ErrCorrupt, "impossible place"},
	} {
		_, err := tantivy.FromBytes("file.index", bytes.Replace(fixture(t, "small"), []byte(c.old), []byte(c.new), 1))
		if !errors.Is(err, c.kind) || !isRefusal(err) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%q: got %v", c.new, err)
		}
	}
	twice := fttest.Build(t, []fttest.Doc{{Row: 1}, {Row: 2}}, []fttest.Doc{{Row: 2}})
	if _, err := tantivy.FromBytes("file.index", twice); !isRefusal(err) || !strings.Contains(err.Error(), "two documents for one row") {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsNoticedOrHarmless(t *testing.T) {
	data, env := fixture(t, "small"), paimontest.Env(t)
	want, err := dumpBytes(t, env, data)
	if err != nil {
		t.Fatal(err)
	}
	for at := range data {
		if _, err := dumpBytes(t, env, data[:at]); !isRefusal(err) {
			t.Fatalf("cut at %d: got %v", at, err)
		}
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		if got, err := dumpBytes(t, env, flipped); !isRefusal(err) && !reflect.DeepEqual(got, want) {
			t.Fatalf("flipped at %d: got %v, %v", at, got, err)
		}
	}
}

func TestLargeLocalFileIsVerified(t *testing.T) {
	data := fttest.Build(t, largeDocs())
	for _, m := range fttest.Members(t, data) {
		if suffix := path.Ext(m.Name); suffix != ".idx" && suffix != ".pos" {
			continue
		}
		flipped := bytes.Clone(data)
		flipped[m.Offset+m.Length/2] ^= 1
		_, err := tantivy.Open(t.Context(), paimontest.EnvOver(t, fttest.Files{"large": flipped}), "large", int64(len(data)))
		if !isRefusal(err) || !strings.Contains(err.Error(), m.Name+": its checksum is wrong") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzFile(f *testing.F) {
	files := [][]byte{fixture(f, "small"), fixture(f, "shuffled"), fixture(f, "blockwise")}
	for file, data := range files {
		for _, m := range fttest.Members(f, data) {
			f.Add(uint8(file), uint(m.Offset+2), []byte{0xff})
			f.Add(uint8(file), uint(m.Offset+m.Length-110), []byte{0, 0x7f})
		}
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint, patch []byte) {
		data := files[int(file)%len(files)]
		_, err := dumpBytes(t, paimontest.Env(t), fttest.Patch(t, data, int(at%uint(len(data))), patch))
		if err != nil && !isRefusal(err) {
			t.Fatal(err)
		}
	})
}
