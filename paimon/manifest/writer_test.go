package manifest

import "testing"

func TestWritersAreToldByTheirSchemas(t *testing.T) {
	for schema, want := range map[string]bool{
		`{"type":"record","name":"record","namespace":"org.apache.paimon.avro.generated","fields":[`:         false,
		`["null",{"type":"record","name":"record","namespace":"org.apache.paimon.avro.generated","fields":[`: false,
		`["null",{"type":"record","namespace":"org.apache.paimon.avro.generated","name":"record","fields":[`: true,
		`{"type": "record", "name": "ManifestEntry", "fields": [`:                                            true,
	} {
		if got := isByOthers(schema); got != want {
			t.Errorf("%s: got %v", schema, got)
		}
	}
}
