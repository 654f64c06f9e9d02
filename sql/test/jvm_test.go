//go:build java

package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TestJavaHost runs the extension inside a JVM. There is no JDBC driver for our version of DuckDB, so it links DuckDB
// into a JNI library as the driver does.
func TestJavaHost(t *testing.T) {
	output := func(name string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), name, args...)
		command.Stderr = os.Stderr
		out, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	module := func(path string) string { return output("go", "list", "-m", "-f", "{{.Dir}}", path) }
	javac, err := exec.LookPath("javac")
	if err == nil {
		javac, err = filepath.EvalSymlinks(javac)
	}
	if err != nil {
		t.Fatal(err)
	}
	jni, duckdb := filepath.Join(javac, "../../include"), module("go.duckdb.org/libduckdb/linux-"+runtime.GOARCH)
	scratch := t.TempDir()
	library := filepath.Join(scratch, "host.so")
	output("cc", "-shared", "-fPIC", "-s", "-o", library, "-I"+jni, "-I"+jni+"/linux", "-I"+duckdb,
		"-I"+filepath.Join(module("github.com/duckdb/duckdb-go-bindings"), "include"),
		"sql/test/testdata/jvm/host.c", filepath.Join(duckdb, "static_extension_loader.c"), "-L"+duckdb,
		"-lduckdb_httplib", "-lduckdb_loadable_extensions", "-lautocomplete_extension", "-lcore_functions_extension",
		"-licu_extension", "-ljson_extension", "-lparquet_extension", "-ltpcds_extension", "-ltpch_extension",
		"-lduckdb_static", "-lstdc++", "-lm")

	got := output("java", "-XX:ErrorFile="+filepath.Join(scratch, "crash"), "sql/test/testdata/jvm/Host.java", library, extension)
	if want := "201110 10 10, 201110 10 10"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
