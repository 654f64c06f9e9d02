package variant

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/types"
)

const (
	noKeys = "01 00 00"
	keysBA = "01 02 000102 6261" // b is 0 and a is 1
)

type object = map[string]any

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// assembleOne assembles a row that comes after a NULL. typed is the type of typed_value, if there is one.
func assembleOne(t *testing.T, typed string, row object) (metadata, value string, err error) {
	if typed != "" {
		typed = ", typed_value " + typed
	}
	rowType, err := types.Parse("ROW<metadata BYTES, value BYTES" + typed + ">")
	if err != nil {
		t.Fatal(err)
	}
	mem := paimontest.Env(t).Mem
	text, _ := json.Marshal([]any{nil, row})
	stored, _, err := array.FromJSON(mem, rowType.Arrow(), strings.NewReader(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Release()
	whole, err := Assemble(mem, stored.(*array.Struct))
	if err != nil {
		return "", "", err
	}
	defer whole.Release()
	if whole.IsValid(0) || whole.IsNull(1) {
		t.Errorf("the wrong row is NULL: %v", whole)
	}
	part := func(i int) string { return string(whole.(*array.Struct).Field(i).(*array.Binary).Value(1)) }
	return part(0), part(1), nil
}

func TestShreddedValuesArePutTogether(t *testing.T) {
	const memberA = "ROW<a ROW<value BYTES, typed_value BIGINT>>"
	for _, c := range []struct {
		typ          string
		typed        any
		value, want  string
		wantMetadata string
	}{
		{value: "0c 07", want: "0c 07"},
		{want: "00"},
		{typ: "BIGINT", value: "05 78", want: "05 78"},
		{typ: "BIGINT", typed: -128, want: "0c 80"},
		{typ: "BIGINT", typed: 128, want: "10 8000"},
		{typ: "BIGINT", typed: -40_000, want: "14 c063ffff"},
		{typ: "BIGINT", typed: 1 << 31, want: "18 0000008000000000"},
		{typ: "BOOLEAN", typed: false, want: "08"},
		{typ: "FLOAT", typed: 1, want: "38 0000803f"},
		{typ: "DOUBLE", typed: 1, want: "1c 000000000000f03f"},
		{typ: "DECIMAL(20, 2)", typed: "-0.01", want: "20 02 ffffffff"},
		{typ: "DECIMAL(18, 10)", typed: "0.0000000001", want: "24 0a 0100000000000000"},
		{typ: "DECIMAL(38, 0)", typed: "18446744073709551616", want: "28 00 0000000000000000 0100000000000000"},
		{typ: "DATE", typed: "1969-12-31", want: "2c ffffffff"},
		{typ: "TIMESTAMP(6)", typed: "1970-01-01 00:00:00.000001", want: "34 0100000000000000"},
		{typ: "TIMESTAMP(6) WITH LOCAL TIME ZONE", typed: "1970-01-01 00:00:00.000001Z", want: "30 0100000000000000"},
		{typ: "BYTES", typed: []byte{9}, want: "3c 01000000 09"},
		{typ: "STRING", typed: "x", want: "05 78"},
		{typ: "STRING", typed: strings.Repeat("x", 64), want: "40 40000000" + strings.Repeat("78", 64)},
		{typ: "ARRAY<ROW<value BYTES, typed_value BIGINT>>", typed: []object{{"typed_value": 1}, {"value": unhex("04")}, {}}, want: "03 03 00020304 0c01 04 00"},
		{typ: memberA, typed: object{"a": object{}}, want: "02 00 00"},
		{typ: memberA, typed: object{"a": object{"typed_value": 5}}, value: "02 01 00 0001 04", want: "02 02 0100 000203 0c05 04"},
		{
			typ: "ROW<c ROW<typed_value BIGINT>>", typed: object{"c": object{"typed_value": 5}}, value: "02 01 01 0001 04",
			want: "02 02 0102 020003 0c05 04", wantMetadata: "01 03 00010203 626163",
		},
	} {
		row := object{"metadata": unhex(keysBA)}
		if c.value != "" {
			row["value"] = unhex(c.value)
		}
		if c.typed != nil {
			row["typed_value"] = c.typed
		}
		if c.wantMetadata == "" {
			c.wantMetadata = keysBA
		}
		metadata, value, err := assembleOne(t, c.typ, row)
		if err != nil || value != string(unhex(c.want)) || metadata != string(unhex(c.wantMetadata)) {
			t.Errorf("%s %v: got %x with %x, %v; want %s", c.typ, c.typed, value, metadata, err, c.want)
		}
	}
}

func TestALongArrayHasWideNumbers(t *testing.T) {
	elements := make([]object, 256)
	for i := range elements {
		elements[i] = object{"typed_value": true}
	}
	_, value, err := assembleOne(t, "ARRAY<ROW<typed_value BOOLEAN>>", object{"metadata": unhex(noKeys), "typed_value": elements})
	if err != nil || !strings.HasPrefix(value, string(unhex("17 00010000 0000 0100"))) || len(value) != 5+2*257+256 {
		t.Errorf("got %x, %v", value, err)
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	deep := unhex("00")
	for range MaxDepth + 1 {
		deep = append(appendNumber(unhex("07 01 0000"), uint64(len(deep)), 2), deep...)
	}
	for _, c := range []struct {
		metadata, value, want string
		unsupported           bool
	}{
		{"", "00", "damaged metadata", false},
		{"01 01 0005 61", "00", "damaged metadata", false},
		{"02 00 00", "00", "version 2", true},
		{noKeys, "", "too early", false},
		{noKeys, "40 ffffffff", "too early", false},
		{noKeys, "13 ffffffff", "too early", false},
		{noKeys, "05 ff", "not UTF-8", false},
		{noKeys, "fc", "type 63", true},
		{noKeys, "02 01 00 0001 00", "metadata lacks", false},
		{noKeys, "03 02 000001 00", "overlap", false},
		{noKeys, hex.EncodeToString(deep), "nested more than", true},
	} {
		_, _, err := assembleOne(t, "", object{"metadata": unhex(c.metadata), "value": unhex(c.value)})
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, fault.ErrUnsupported) != c.unsupported {
			t.Errorf("%.40s with %s: got %v; want %s", c.value, c.metadata, err, c.want)
		}
	}
}

func FuzzAssemble(f *testing.F) {
	f.Add(unhex(keysBA), unhex("02 01 00 0001 04"))

	f.Add(unhex("01 07 00 03 08 09 0d 10 13 16 616765 6578747261 78 74616773 67656f 6c6174 6c6f6e"), unhex("02 01 01 000e 03 02 000209 0c01 02 01 02 0002 0c02"))
	f.Fuzz(func(t *testing.T, metadata, value []byte) {
		row := object{"metadata": metadata, "value": value, "typed_value": object{"a": object{"typed_value": 5}}}
		newMetadata, newValue, err := assembleOne(t, "ROW<a ROW<typed_value BIGINT>>", row)
		if err == nil {
			if _, _, err := assembleOne(t, "", object{"metadata": []byte(newMetadata), "value": []byte(newValue)}); err != nil {
				t.Errorf("%x with %x came out, which fails: %v", newValue, newMetadata, err)
			}
		}
	})
}
