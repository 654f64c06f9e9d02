package external

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

func TestWhereATableMaySendItsReaders(t *testing.T) {
	const table, web = "s3://lake/wh/shop.db/t", "https://host/wh/shop.db/t"
	for _, c := range []struct {
		root, named, prefix string
		asFile, asBlob      bool
	}{
		{table, "s3://lake/wh/other.db/u/a", "", true, true},
		{table, "s3a://lake/wh/a", "", true, true},
		{table, "s3://lake/whatever/a", "", true, false},
		{table, "s3://lake/wh/../secret", "", true, false},
		{table, "s3://lake/wh/%2e%2e/secret", "", true, false},
		{table, "s3://media/a", "s3://media/", true, true},
		{table, "s3://media-private/a", "s3://media", true, false},
		{table, "s3://lake/wh/a?s3_endpoint=elsewhere", "", false, false},
		{table, "/etc/passwd", "", false, false},
		{table, "file:/etc/passwd", "/etc", true, true},
		{table, "local:///etc/passwd", "", false, false},
		{table, "https://host/a", "", false, false},
		{web, "https://HOST:443/wh/a", "", true, true},
		{web, "https://host@other/wh/a", "", false, false},
		{web, "http://host/wh/a", "", false, false},
		{"s3://lake/alone", "s3://lake/beside", "", true, false},
	} {
		r := NewRules([]string{c.prefix}, fileio.Local{})
		fileErr := r.CheckFile(c.root, Locate(c.root, c.named))
		_, blobErr := r.Confine(c.root, c.named)
		if (fileErr == nil) != c.asFile || (blobErr == nil) != c.asBlob {
			t.Errorf("%+v: got %v and %v", c, fileErr, blobErr)
		}
	}
}

func TestALinkInTheWarehouseLeadsNowhereElse(t *testing.T) {
	warehouse, outside := t.TempDir(), t.TempDir()
	table := filepath.Join(warehouse, "shop.db", "t")
	if err := errors.Join(os.MkdirAll(table, 0o750), os.Symlink(outside, table+"/link")); err != nil {
		t.Fatal(err)
	}
	_, err := NewRules(nil, fileio.Local{}).Confine(table, table+"/link/secret")
	if want := "SET paimon_external_paths = ['" + outside + "/'];"; !errors.Is(err, fault.ErrPermission) || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
	if path, err := NewRules([]string{outside + "/"}, fileio.Local{}).Confine(table, table+"/link/secret"); path != outside+"/secret" {
		t.Errorf("got %q, %v", path, err)
	}
}

// FuzzConfine checks that an address which is allowed lies in the warehouse as it is spelled.
func FuzzConfine(f *testing.F) {
	for _, named := range []string{"s3://lake/wh/a/../b", "S3A://lake/wh/./a?s3_region=x", "https://u@h:1/%2e%2e"} {
		f.Add(named)
	}
	f.Fuzz(func(t *testing.T, named string) {
		path, err := NewRules(nil, fileio.Local{}).Confine("s3://lake/wh/shop.db/t", named)
		base, _ := fileio.CutQuery(path)
		if _, rest, _ := strings.Cut(base+"/", "://"); err == nil && (!strings.HasPrefix(rest, "lake/wh/") || strings.Contains(rest, "/../")) {
			t.Errorf("%q is opened as %q", named, path)
		}
	})
}
