package row_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/row"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// fileOf stores each row in a block of its own.
func fileOf(rows ...string) (data []byte) {
	le := binary.LittleEndian
	compress, _ := codec.NewCompressor(codec.Zstd, 1)
	var lists [3][]byte
	var last [3]int
	for i, r := range rows {
		stored, _ := compress(nil, le.AppendUint32(le.AppendUint32([]byte(r), 0), 1))
		for l, n := range []int{len(stored), len(r) + 8, i} {
			lists[l], last[l] = binary.AppendVarint(lists[l], int64(n-last[l])), n
		}
		data = append(data, stored...)
	}
	start := len(data)
	for _, list := range lists {
		data = append(binary.AppendUvarint(data, uint64(len(list))), list...)
	}
	size := len(data) - start
	data = le.AppendUint32(le.AppendUint64(data, uint64(len(rows))), uint32(len(rows)))
	return append(le.AppendUint32(le.AppendUint64(data, uint64(start)), uint32(size)), "\x01\x00\x00\x00SWOR"...)
}

func read(t *testing.T, data []byte, stored, wanted string, rows rowset.Set) ([][]string, error) {
	fields := func(columns string) []types.Field {
		parsed, err := types.Parse("ROW<" + columns + ">")
		if err != nil {
			t.Fatal(err)
		}
		return parsed.Fields
	}
	f, err := row.Open(t.Context(), paimontest.Env(t), fileio.InMemory("data.row", data), format.Options{Layout: fields(stored)})
	if err != nil {
		return nil, err
	}
	stream, err := f.Read(t.Context(), fields(wanted), rows)
	if err != nil {
		return nil, err
	}
	return paimontest.Rows(t, stream)
}

func TestOnlyWantedBlocksAndMembersAreDecoded(t *testing.T) {
	data := fileOf("\x00\x00\x01\x01a\x07", "damaged", "\x01\x09")
	rows, err := read(t, data, "r ROW<x TINYINT, y STRING>, n TINYINT", "n TINYINT, r ROW<y STRING>, z INT", rowset.Of(0, 2))
	if got, want := fmt.Sprint(rows), `[[7 {"y":"a"} (null)] [9 (null) (null)]]`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ typ, stored, want string }{
		{"STRING", "\x02a\xff", "a\uFFFD"},
		{"VARIANT", "\x01v\x01m", `{"metadata":"bQ==","value":"dg=="}`},
		{"DECIMAL(20, 1)", "\x01\xf1", "-1.5"},
		{"DECIMAL(2, 0)", "\x64\x00\x00\x00\x00\x00\x00\x00", "more digits"},
		{"TINYINT", "\x01\x02", "do not fill"},
		{"INT", "\x01", "cut short"},
		{"ARRAY<INT>", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "cut short"},
		{"VECTOR<TINYINT, 2>", "\x01\x01", "length differs"},
		{"MAP<TINYINT, TINYINT>", "\x01\x01\x01\x01", "NULL key"},
		{"MAP<TINYINT, TINYINT>", "\x00\x01\x01", "differ in number"},
	} {
		rows, err := read(t, fileOf("\x00"+c.stored), "c "+c.typ, "c "+c.typ, rowset.Everything())
		if got := fmt.Sprint(rows, err); !strings.Contains(got, c.want) {
			t.Errorf("%s of %q: got %s, want %s", c.typ, c.stored, got, c.want)
		}
	}
}

func TestDamageAfterTheBlocksIsNoticed(t *testing.T) {
	whole := fileOf("\x00\x01", "\x00\x02")
	const tail, reserved = 9 + 32, 7
	for back := 1; back <= tail; back++ {
		if 4 < back && back <= reserved {
			continue
		}
		data := slices.Clone(whole)
		data[len(data)-back] ^= 4
		if rows, err := read(t, data, "c TINYINT", "c TINYINT", rowset.Everything()); err == nil || !strings.Contains(err.Error(), "data.row") {
			t.Errorf("%d bytes from the end: got %v, %v", back, rows, err)
		}
	}
}

func FuzzRowFile(f *testing.F) {
	const columns = "s STRING, m MAP<TINYINT, ARRAY<DECIMAL(20, 1)>>, r ROW<v VECTOR<TINYINT, 1>, t TIMESTAMP(9)>, b BOOLEAN"
	const value = "\x00\x01a\x01\x00\x07\x01\x00\x01\x00\x01\x05\x00\x01\x09\x01\x00\x00\x00\x00\x00\x00\x00\x02\x01"
	f.Add([]byte(value))
	f.Add(fileOf(value, "\x0f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, fileOf(string(data))} {
			for _, wanted := range []string{columns, "b BOOLEAN"} {
				_, err := read(t, file, columns, wanted, rowset.Everything())
				if err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) {
					t.Error(err)
				}
			}
		}
	})
}
