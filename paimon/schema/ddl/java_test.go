//go:build java

package ddl_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema"
)

// oracleJars returns the class path of the Paimon that the oracle uses, which any run of it fetches.
func oracleJars(t *testing.T) string {
	oracle := exec.CommandContext(t.Context(), filepath.Join(paimontest.Root(), "testdata", "oracle", "oracle"), "steps")
	oracle.Env = append(os.Environ(), "JAVA_OPTS=-XshowSettings:properties")
	out, err := oracle.CombinedOutput()
	for word := range strings.FieldsSeq(string(out)) {
		if strings.HasPrefix(filepath.Base(word), "paimon-bundle") {
			return filepath.Join(filepath.Dir(word), "*")
		}
	}
	t.Fatalf("the oracle has no Paimon: %v\n%s", err, out)
	return ""
}

func TestJavaAgrees(t *testing.T) {
	var questions bytes.Buffer
	cases := readCases(t)
	steps := make([][]step, len(cases))
	for i, c := range cases {
		steps[i] = run(t, c.steps)
		for _, s := range steps[i] {
			if err := json.NewEncoder(&questions).Encode(s); err != nil {
				t.Fatal(err)
			}
		}
	}
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-cp", oracleJars(t), "testdata/Repeat.java", t.TempDir())
	java.Stdin, java.Stderr = &questions, os.Stderr
	out, err := java.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers := strings.Split(string(out), "\n")
	for i, c := range cases {
		for j, s := range steps[i] {
			got, want := answers[0], "refused"
			if answers = answers[1:]; s.err == nil {
				want = summary(s.made)
			}
			if made, err := schema.Parse("Java's", []byte(got)); err == nil {
				got = summary(made)
			}
			agrees := got == want || s.err != nil && strings.HasPrefix(got, want)
			if differs := j == len(steps[i])-1 && (c.verdict == "ours" || c.verdict == "only"); agrees == differs {
				t.Errorf("%s => %s\nstep %d: Java has %s\nand we have %s", c.steps, c.verdict, j+1, got, want)
			}
		}
	}
}
