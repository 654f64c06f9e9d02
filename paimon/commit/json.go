package commit

import (
	"bytes"
	"encoding/json"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// readObject returns every field of a snapshot or schema file, with its numbers as they are spelled.
func readObject(env *query.Env, path string) (map[string]any, error) {
	data, err := fileio.ReadAll(env.FS, path, fileio.UnknownSize, maxJSONSize)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, fault.Corrupt(path, "%w", err)
	} else if fields == nil {
		return nil, fault.Corrupt(path, "it holds no object")
	}
	return fields, nil
}

func encodeObject(fields map[string]any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(fields)
	return bytes.TrimSpace(text.Bytes()), err
}
