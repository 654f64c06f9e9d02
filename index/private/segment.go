package private

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

const (
	segmentSuffix = ".segment"
	// mostSegmentBytes bounds a description, which takes about a hundred bytes for each source.
	mostSegmentBytes = 64 << 20
)

// Segment is index files over some splits, whose rows it numbers end to end. One without any only keeps the definition.
type Segment struct {
	// Columns are named as in the schema SchemaID of Branch.
	Columns  []string       `json:"columns"`
	SchemaID int64          `json:"schemaId"`
	Branch   string         `json:"branch"`
	Options  config.Options `json:"options"`
	Sources  []Source       `json:"sources"`
	Files    []File         `json:"files"`

	// Problem, unless empty, says why none of the above is known.
	Problem string `json:"-"`

	// The rest is in its name, so that damage hides neither an index nor the metric that searches take from it.
	path, kind, metric string
	fields             []int
	starts             []int64 // the id of each source's first row, and then the end
}

// Source is a data file, or the files of one range of row ids.
type Source struct {
	Name   string `json:"name"`
	Rows   int64  `json:"rows"`
	Digest uint64 `json:"digest,string"`
}

// File is an index file in Paimon's format, as its manifest entry would describe it.
type File struct {
	Size int64  `json:"size"`
	Rows int64  `json:"rows"`
	Meta []byte `json:"meta"`
}

// Rows returns how many the segment was built over.
func (g *Segment) Rows() int64 { return g.starts[len(g.starts)-1] }

// FilePath returns the path of one of Files, which the Store's Env can open.
func (g *Segment) FilePath(i int) string { return fmt.Sprintf("%s.%d.index", g.path, i) }

// newName returns TYPE.FIELDS.METRIC.UUID.
func newName(kind string, fields []int, metric string) string {
	return namePrefix(kind, fields) + metric + "." + uuid.NewString()
}

func namePrefix(kind string, fields []int) string {
	ids := make([]string, len(fields))
	for i, id := range fields {
		ids[i] = strconv.Itoa(id)
	}
	return kind + "." + strings.Join(ids, "-") + "."
}

// segmentAt returns what a name says, or nil if it is not a segment's.
func segmentAt(path string) *Segment {
	parts := strings.Split(filepath.Base(path), ".")
	if len(parts) != 4 {
		return nil
	}
	g := &Segment{path: path, kind: parts[0], metric: parts[2], starts: []int64{0}}
	for text := range strings.SplitSeq(parts[1], "-") {
		id, err := strconv.Atoi(text)
		if g.fields = append(g.fields, id); err != nil {
			return nil
		}
	}
	return g
}

// readSegment returns nil for one that has just been removed.
func readSegment(fsys fileio.FS, path string) *Segment {
	g := segmentAt(path)
	if g == nil {
		return nil
	}
	data, err := fileio.ReadAll(fsys, path+segmentSuffix, fileio.UnknownSize, mostSegmentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = g.parse(data)
	}
	if err != nil {
		g = segmentAt(path)
		g.Problem = err.Error()
	}
	return g
}

func (g *Segment) parse(data []byte) error {
	if err := json.Unmarshal(data, g); err != nil {
		return fault.Corrupt(g.path+segmentSuffix, "%w", err)
	}
	isWrong := len(g.Columns) != len(g.fields) || slices.ContainsFunc(g.Files, func(f File) bool { return f.Size < 0 || f.Rows < 0 })
	for _, source := range g.Sources {
		isWrong = isWrong || source.Rows < 0 || source.Rows > math.MaxInt64-g.Rows()
		g.starts = append(g.starts, g.Rows()+source.Rows)
	}
	if isWrong || (len(g.Files) == 0) != (len(g.Sources) == 0) {
		return fault.Corrupt(g.path+segmentSuffix, "its counts do not add up")
	}
	return nil
}
