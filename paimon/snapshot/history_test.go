package snapshot_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
)

func document(id int, more string) []byte {
	return fmt.Appendf(nil, `{"id": %d, "schemaId": 0, "baseManifestList": "b", "deltaManifestList": "d", "commitKind": "APPEND"%s}`, id, more)
}

// history has snapshots from 8 on, so that their names sort otherwise than their ids.
func history(t *testing.T, more ...string) (snapshot.History, *manifesttest.Table) {
	w := manifesttest.New(t, manifesttest.Definition{Columns: "id INT"})
	for i, fields := range more {
		w.Write(fmt.Sprint("snapshot/snapshot-", 8+i), document(8+i, fields))
	}
	return snapshot.History{Env: paimontest.Env(t), Dir: w.Dir}, w
}

func outcome(s *snapshot.Snapshot, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case s == nil:
		return "none"
	}
	return fmt.Sprint("id ", s.ID)
}

func expect(t *testing.T, what any, got, want string) {
	t.Helper()
	if !strings.HasSuffix(got, want) {
		t.Errorf("%q: got %q, want %q", fmt.Sprint(what), got, want)
	}
}

func TestHintsAreOnlyHints(t *testing.T) {
	h, w := history(t, "", "", "")
	for _, stray := range []string{".snapshot-11.crc", "snapshot-11.tmp", "snapshot-011", "snapshot-+11", "snapshot-12/x", ".DS_Store"} {
		w.Write("snapshot/"+stray, []byte("stray"))
	}
	expect(t, "no hint", outcome(h.Latest(t.Context())), "id 10")
	for _, hint := range []string{"10", "10\r\n", "9", "2", "40", "0", "-1", "", "\xff", "9223372036854775807", strings.Repeat("1", 999)} {
		w.Write("snapshot/LATEST", []byte(hint))
		expect(t, hint, outcome(h.Latest(t.Context())), "id 10")
	}
}

func TestReusedIDIsReadAgain(t *testing.T) {
	h, w := history(t, `, "commitUser": "first"`)
	expect(t, "before", outcome(h.Latest(t.Context())), "id 8")
	w.Write("snapshot/snapshot-8", document(8, `, "commitUser": "again"`))
	if s, err := h.Latest(t.Context()); err != nil || s.CommitUser != "again" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestMissingSnapshots(t *testing.T) {
	h, w := history(t)
	expect(t, "latest", outcome(h.Latest(t.Context())), "none")
	expect(t, 1, outcome(h.ByID(t.Context(), 1)), "does not exist; it has no snapshots")
	for _, id := range []int{3, 4, 5, 9} {
		w.Write(fmt.Sprint("snapshot/snapshot-", id), document(id, ""))
	}
	expect(t, 2, outcome(h.ByID(t.Context(), 2)), "has expired; its snapshots are 3 to 5, 9")
	_, err := h.Between(t.Context(), 2, math.MaxInt64)
	expect(t, "between", outcome(nil, err), "does not exist; its snapshots are 3 to 5, 9")
}

func TestAtTime(t *testing.T) {
	h, _ := history(t, `, "timeMillis": 100`, `, "timeMillis": 200`, `, "timeMillis": 200`, `, "timeMillis": 300`)
	for millis, want := range map[int64]string{
		99: "its earliest, snapshot 8, is of 1970-01-01 00:00:00.100 UTC", 100: "id 8", 199: "id 8", 200: "id 10", math.MaxInt64: "id 11",
	} {
		expect(t, millis, outcome(h.AtTime(t.Context(), millis)), want)
	}
}

func TestAtWatermark(t *testing.T) {
	h, _ := history(t, "", `, "watermark": -9223372036854775808`, `, "watermark": 10`, "", `, "watermark": 10`, `, "watermark": 30`, "")
	for watermark, want := range map[int64]string{math.MinInt64: "id 10", 10: "id 10", 11: "id 13", 31: "the highest is 30"} {
		expect(t, watermark, outcome(h.AtWatermark(t.Context(), watermark)), want)
	}
	h, _ = history(t, "", "")
	expect(t, "none", outcome(h.AtWatermark(t.Context(), 0)), "has a watermark")
}

func TestTags(t *testing.T) {
	h := snapshot.History{Env: paimontest.Env(t), Dir: paimontest.Table("travel-tags")}
	for name, want := range map[string]string{
		"v1.0": "id 1", "v2": "its tags are 2024-01-01, 5, v1.0", "x/../tag-5": "its tags are 2024-01-01, 5, v1.0",
	} {
		expect(t, name, outcome(h.ByTag(t.Context(), name)), want)
	}
	h, w := history(t)
	w.Write("tag/tag-a", document(1, `, "tagCreateTime": [2024, 5, 6, 7, 8], "tagTimeRetained": 1.5`))
	w.Write("tag/tag-b", document(2, `, "tagCreateTime": "otherwise"`))
	tags, err := h.Tags(t.Context())
	if err != nil || len(tags) != 2 || tags[0].Created != time.Date(2024, 5, 6, 7, 8, 0, 0, time.UTC) ||
		tags[0].Retained != 1500*time.Millisecond || tags[1].Name != "b" || !tags[1].Created.IsZero() {
		t.Errorf("got %+v, %v", tags, err)
	}
}

func TestDamagedSnapshot(t *testing.T) {
	h, w := history(t, "", "")
	for _, data := range [][]byte{nil, []byte("{}"), document(9, "")[:40], document(7, ""), document(9, `, "indexManifest": "../x"`)} {
		w.Write("snapshot/snapshot-9", data)
		if _, err := h.Latest(t.Context()); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), "snapshot-9") {
			t.Errorf("%q: got %v", data, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	data, err := os.ReadFile(paimontest.Table("travel-tags") + "/tag/tag-5")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := snapshot.Parse("s", data); err != nil && !errors.Is(err, fault.ErrCorrupt) {
			t.Error(err)
		}
	})
}
