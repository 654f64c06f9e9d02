// Package indextest serves the tests of index/: cases as text, filters as text, and index files built in memory.
package indextest

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// RunCases runs the cases in a file. Blank lines separate them, and lines that start with # are comments.
// A case is its input, a line "----", and the output that run must give for it.
func RunCases(t *testing.T, path string, run func(t *testing.T, input []string) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	line := 1
	for paragraph := range strings.SplitSeq(string(data), "\n\n") {
		name := fmt.Sprintf("%s:%d", path, line)
		line += strings.Count(paragraph, "\n") + 2
		var text strings.Builder
		for l := range strings.Lines(paragraph) {
			if !strings.HasPrefix(l, "#") {
				text.WriteString(l)
			}
		}
		if strings.TrimSpace(text.String()) == "" {
			continue
		}
		input, want, _ := strings.Cut(text.String(), "\n----\n")
		t.Run(name, func(t *testing.T) {
			if got := strings.TrimSpace(run(t, strings.Split(input, "\n"))); got != strings.TrimSpace(want) {
				t.Errorf("%s\n---- got\n%s\n---- want\n%s", input, got, want)
			}
		})
	}
}
