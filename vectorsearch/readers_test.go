package vectorsearch

import (
	"testing"

	"duckdb-paimon-go/index/kind"
)

func TestEveryKindOfVectorIndexHasAReader(t *testing.T) {
	for _, k := range kind.All {
		if (k.Family == kind.Vector) != (readers[k.Name] != nil) {
			t.Errorf("%s is of family %d", k.Name, k.Family)
		}
	}
}
