package wire

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/sql/session"
)

func number(n int64) string { return "i" + string(binary.NativeEndian.AppendUint64(nil, uint64(n))) }
func text(s string) string  { return "s" + number(int64(len(s)))[1:] + s }
func list(items ...string) string {
	return "(" + strings.Join(items, "") + ")"
}

var start = list(number(7), list(list(number(2), list(number(1)))),
	list(list(text("call"), text("="), list(text("column"), number(2)), list(text("constant"), "n")), list(text("unknown"))),
	list(number(3)), "b"+number(1)[1:])

func TestStartRequest(t *testing.T) {
	got, err := StartRequest([]byte(start))
	want := session.StartRequest{
		Query:        7,
		Columns:      []session.Projection{{Index: 2, Members: []session.Projection{{Index: 1}}}},
		Conditions:   []expr.Expr{expr.Call{Name: "=", Args: []expr.Expr{expr.Column(2), expr.Constant{}}}, nil},
		ExactColumns: []session.Projection{{Index: 3}},
		PerInput:     true,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for end := range len(start) {
		if _, err := StartRequest([]byte(start[:end])); err == nil {
			t.Errorf("the first %d bytes were accepted", end)
		}
	}
}

func TestWhatIsNestedTooDeeplyIsOpaque(t *testing.T) {
	const levels = 1 << 20
	got, err := Decode([]byte(list(strings.Repeat("(", levels)+text(")")+strings.Repeat(")", levels), number(7))))
	if err != nil || got.([]any)[1] != int64(7) {
		t.Fatal(err)
	}
	for range maxDepth {
		got = got.([]any)[0]
	}
	if got != (expr.Opaque{}) {
		t.Errorf("got a %T", got)
	}
}

func FuzzRequests(f *testing.F) {
	f.Add([]byte(start))
	f.Add([]byte(strings.Repeat("(", 1000)))
	f.Add([]byte(list(list(), list(), list(list(text("call"), "n")))))
	f.Add([]byte(list(text("alter table"), text("db"), text("t"), text(""), "b"+number(0)[1:], list(list(text("add"), list(text("a")), text("INT"), text(""), text(""))))))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, malformed := Decode(data)
		_, bindErr := BindRequest(data)
		_, startErr := StartRequest(data)
		_, attachErr := AttachRequest(data)
		_, statementErr := Statement(data)
		_, defineErr := DefineRequest(data)
		_, writeErr := WriteRequest(data)
		if malformed != nil && slices.Contains([]error{bindErr, startErr, attachErr, statementErr, defineErr, writeErr}, nil) {
			t.Error("a malformed message was accepted")
		}
	})
}
