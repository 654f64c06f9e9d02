package wkb

import (
	"encoding/hex"
	"strings"
	"testing"
)

var (
	zero   = strings.Repeat("00", 8)
	origin = "0101000000" + zero + zero
	shapes = map[string]string{ // to a part of the error, if any
		origin:                                 "",
		"0000000001" + zero + zero:             "",
		"01b90b0000" + strings.Repeat(zero, 4): "",
		"01010000a0e6100000" + strings.Repeat(zero, 3):                "",
		"010200000000000000":                                          "",
		"01030000000100000001000000" + zero + zero:                    "",
		"010700000002000000" + origin + "010400000001000000" + origin: "",
		"":                            "cut short",
		origin + "00":                 "1 bytes follow",
		"0201000000" + zero + zero:    "byte order 2",
		"0108000000":                  "type 8",
		"01a10f0000":                  "type 4001",
		"0102000000ffffffff":          "cut short",
		"0107000000ffffffff" + origin: "cut short",
		"010500000001000000" + origin: "type 1",
		strings.Repeat("010700000001000000", 200) + origin: "nested too deeply",
	}
)

func decode(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCheck(t *testing.T) {
	for text, want := range shapes {
		if err := Check(decode(t, text)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for text := range shapes {
		f.Add(decode(f, text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if Check(data) == nil && Check(data[:len(data)-1]) == nil {
			t.Error("a shape is still one without its last byte")
		}
	})
}
