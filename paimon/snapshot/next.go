package snapshot

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"duckdb-paimon-go/paimon/jsonfile"
)

// Version is what we write, and the newest whose rules we know.
const Version = 3

// Writer is the writerVersion of our snapshots.
const Writer = "duckdb-paimon-go"

// Is reports whether two snapshots, either of which may be nil, are the same commit. An id can be used again.
func (s *Snapshot) Is(other *Snapshot) bool {
	return s == other || s != nil && other != nil && s.ID == other.ID && s.DeltaManifestList == other.DeltaManifestList
}

// RaiseSequence keeps up the highest sequence number, where Java's writers start from the snapshot's.
func (s *Snapshot) RaiseSequence(n int64) {
	const property = "sequence.generation.max-sequence-number"
	if highest, err := strconv.ParseInt(s.Properties[property], 10, 64); err == nil && n > highest {
		s.Properties[property] = strconv.FormatInt(n, 10)
	}
}

// Next returns a snapshot to follow s, which may be nil, under a schema, which lacks its manifests and their counts. It has all that describes
// the table rather than the commit, whether we know it or not.
func (s *Snapshot) Next(kind string, schemaID int64) *Snapshot {
	if s == nil {
		s = &Snapshot{TotalRecordCount: new(int64(0))}
	}
	next := &Snapshot{
		Version: Version, UUID: uuid.NewString(), ID: s.ID + 1, SchemaID: schemaID, IndexManifest: s.IndexManifest,
		CommitUser: uuid.NewString(), WriterVersion: Writer, CommitIdentifier: math.MaxInt64, CommitKind: kind,
		// Time travel searches by time, which must not run backwards if clocks differ.
		TimeMillis:       max(time.Now().UnixMilli(), s.TimeMillis),
		TotalRecordCount: s.TotalRecordCount, Watermark: s.Watermark, NextRowID: s.NextRowID,
		Properties: maps.Clone(s.Properties), file: s.file,
	}
	if schemaID == s.SchemaID {
		next.Statistics = s.Statistics // they hold for one schema
	}
	// These mark the one commit that gave rows new ids, and name a file that expires with it.
	maps.DeleteFunc(next.Properties, func(name, _ string) bool { return strings.Contains(name, "reassign") })
	return next
}

// Encode returns the content of the snapshot's file.
func (s *Snapshot) Encode() ([]byte, error) {
	fields := map[string]json.RawMessage{}
	if s.file != nil {
		if err := jsonfile.Unmarshal(s.file, &fields); err != nil {
			return nil, err
		}
	}
	for known := range reflect.TypeFor[Snapshot]().Fields() {
		name, _, _ := strings.Cut(known.Tag.Get("json"), ",")
		delete(fields, name)
	}
	own, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(own, &fields)
	}
	if err != nil {
		return nil, err
	}
	return jsonfile.Marshal(fields)
}
