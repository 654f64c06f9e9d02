package tantivy

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/paimon/fault"
)

// The envelope, as of paimon-full-text 0.1.0. No checksum covers its header, nor meta.json.
//
//	"PFTIDX01", u32be 1, u32be size of the header, the header in JSON, the members that it lists
const (
	magic          = "PFTIDX01"
	formatVersion  = 1
	tantivyVersion = "tantivy v0.26.1, index_format v7"
	preambleSize   = len(magic) + 8
	maxJSONSize    = 16 << 20
	metaName       = "meta.json"
)

type header struct {
	Metadata struct {
		Config struct {
			TextFields []string        `json:"text_fields"`
			Tokenizer  json.RawMessage `json:"tokenizer"`
		} `json:"config"`
		Documents int64  `json:"document_count"`
		Version   string `json:"tantivy_version"`
	} `json:"metadata"`
	Files []struct {
		Name   string `json:"name"`
		Offset int64  `json:"offset"`
		Length int64  `json:"length"`
	} `json:"files"`
}

type meta struct {
	Segments []struct {
		ID      string `json:"segment_id"`
		Docs    uint32 `json:"max_doc"`
		Deletes any    `json:"deletes"`
	} `json:"segments"`
	Schema []schemaField `json:"schema"`
}

type schemaField struct {
	Name    string `json:"name"`
	Options struct {
		Indexing struct {
			Record string `json:"record"`
		} `json:"indexing"`
	} `json:"options"`
}

// contents is what the header and meta.json say together.
type contents struct {
	config   analyzer.Config
	field    uint32
	segments []segmentFiles
}

type segmentFiles struct {
	docs                                    uint32
	terms, postings, positions, norms, rows member
}

// readContents reads the header and meta.json through read, which checks its range.
func readContents(path string, size int64, read func(span) ([]byte, error)) (*contents, error) {
	h, start, err := readHeader(path, read)
	if err != nil {
		return nil, err
	}
	members, end := map[string]member{}, start
	for _, f := range h.Files {
		// Members that shared bytes would let a small file take any amount of memory.
		if f.Offset < end-start || f.Offset > size-start || f.Length < 0 || f.Length > size-start-f.Offset {
			return nil, fault.Corrupt(path, "its header gives %q an impossible place", f.Name)
		}
		end = start + f.Offset + f.Length
		members[f.Name] = member{name: f.Name, span: span{start + f.Offset, end}}
	}
	where, found := members[metaName]
	if !found || where.size() > maxJSONSize {
		return nil, fault.Corrupt(path, "it has no usable %s", metaName)
	}
	data, err := read(where.span)
	if err != nil {
		return nil, err
	}
	var m meta
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, fault.Corrupt(path, "%s: %w", metaName, err)
	}
	c := &contents{}
	if err := c.findField(path, h, &m); err != nil {
		return nil, err
	}
	return c, c.findSegments(path, h, &m, members)
}

// readHeader also returns where the header ends.
func readHeader(path string, read func(span) ([]byte, error)) (*header, int64, error) {
	preamble, err := read(span{0, int64(preambleSize)})
	if err != nil {
		return nil, 0, err
	}
	if found := string(preamble[:len(magic)]); found != magic {
		if strings.HasPrefix(found, "PFTIDX") {
			return nil, 0, unsupported(path, "the format %q", found)
		}
		return nil, 0, fault.Corrupt(path, "it does not begin with %s", magic)
	}
	if v := binary.BigEndian.Uint32(preamble[len(magic):]); v != formatVersion {
		return nil, 0, unsupported(path, "format version %d", v)
	}
	size := int64(binary.BigEndian.Uint32(preamble[len(magic)+4:]))
	if size > maxJSONSize {
		return nil, 0, fault.Corrupt(path, "its header claims %d bytes", size)
	}
	end := int64(preambleSize) + size
	data, err := read(span{int64(preambleSize), end})
	if err != nil {
		return nil, 0, err
	}
	h := &header{}
	if err := json.Unmarshal(data, h); err != nil {
		return nil, 0, fault.Corrupt(path, "its header: %w", err)
	}
	if h.Metadata.Version != tantivyVersion {
		return nil, 0, unsupported(path, "the version %q", h.Metadata.Version)
	}
	return h, end, nil
}

func (c *contents) findField(path string, h *header, m *meta) error {
	fields := h.Metadata.Config.TextFields
	if len(fields) != 1 {
		return unsupported(path, "%d text fields", len(fields))
	}
	// The library always writes the settings, so to take the defaults would hide damage.
	settings := h.Metadata.Config.Tokenizer
	if len(settings) == 0 {
		return fault.Corrupt(path, "its header has no tokenizer")
	}
	if err := json.Unmarshal(settings, &c.config); err != nil {
		return fault.Blame(path, fault.Unsupported("%s: %w", path, err))
	}
	record := "freq"
	if c.config.HasPositions() {
		record = "position"
	}
	at := slices.IndexFunc(m.Schema, func(f schemaField) bool { return f.Name == fields[0] })
	if at < 0 || m.Schema[at].Options.Indexing.Record != record {
		return fault.Corrupt(path, "its header and %s disagree about the field %q", metaName, fields[0])
	}
	c.field = uint32(at)
	return nil
}

func (c *contents) findSegments(path string, h *header, m *meta, members map[string]member) error {
	var docs int64
	for _, s := range m.Segments {
		if s.Deletes != nil {
			return unsupported(path, "deleted documents")
		}
		files := segmentFiles{docs: s.Docs}
		for i, into := range []*member{&files.terms, &files.postings, &files.positions, &files.norms, &files.rows} {
			name := strings.ReplaceAll(s.ID, "-", "") + []string{".term", ".idx", ".pos", ".fieldnorm", ".fast"}[i]
			var found bool
			if *into, found = members[name]; !found {
				return fault.Corrupt(path, "it lacks %q", name)
			}
			delete(members, name)
		}
		c.segments = append(c.segments, files)
		docs += int64(s.Docs)
	}
	if docs != h.Metadata.Documents {
		return fault.Corrupt(path, "its header counts %d documents, and its segments %d", h.Metadata.Documents, docs)
	}
	return nil
}

func unsupported(path, what string, args ...any) error {
	return fault.Blame(path, fault.Unsupported("the full-text index %s has "+what+", which is not supported", append([]any{path}, args...)...))
}
