package ftwrite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// verbatim returns an analyzer without filters.
func verbatim(tokenizer string, hasPositions bool) *analyzer.Analyzer {
	return must(analyzer.New(must(analyzer.FromOptions(map[string]string{
		"tokenizer": tokenizer, "with-position": fmt.Sprint(hasPositions), "max-token-length": "100000",
		"lower-case": "false", "stem": "false", "remove-stop-words": "false", "ascii-folding": "false",
	}))))
}

type document struct {
	row  int64
	text string
}

// draw returns documents of a few frequent words and many rare ones, some of which start others.
func draw(seed uint64, count int, longestGap int64) []document {
	random, docs, row := rand.New(rand.NewPCG(seed, 0)), make([]document, count), int64(-1)
	for i := range docs {
		words := make([]string, random.IntN(1+random.IntN(60)))
		for w := range words {
			n := int(math.Pow(5000, random.Float64()*random.Float64()))
			words[w] = fmt.Sprint(string(rune('!'+n%90)), n/90, strings.Repeat("é", n%3))
		}
		row += 1 + random.Int64N(longestGap)
		docs[i] = document{row, strings.Join(words, " ")}
	}
	return docs
}

func roomOf(t *testing.T, bytes int64) fileio.Room {
	return fileio.Room{Memory: bytes, Disk: 1 << 30, Scratch: func() (*os.File, error) { return os.CreateTemp(t.TempDir(), "") }}
}

// peakAllocator remembers the most that it had handed out.
type peakAllocator struct {
	*memory.CheckedAllocator
	peak int
}

func (a *peakAllocator) Allocate(size int) []byte {
	a.peak = max(a.peak, a.CurrentAlloc()+size)
	return a.CheckedAllocator.Allocate(size)
}

// build also returns the peak of its memory.
func build(ctx context.Context, t *testing.T, a *analyzer.Analyzer, room fileio.Room, parts int, docs []document) ([]byte, int, error) {
	mem := &peakAllocator{CheckedAllocator: memory.NewCheckedAllocator(memory.DefaultAllocator)}
	defer mem.AssertSize(t, 0)
	w := New(mem, a, room)
	defer w.Close()
	for i, p := range w.Split(parts, parts) {
		for _, d := range docs[i*len(docs)/parts : (i+1)*len(docs)/parts] {
			if err := p.Add(ctx, d.row, []byte(d.text)); err != nil {
				return nil, 0, err
			}
		}
	}
	var file bytes.Buffer
	err := w.Finish(ctx, &file)
	return file.Bytes(), mem.peak, err
}

type posting struct {
	row       int64
	frequency uint32
	positions []uint32
}

func invert(docs []document, hasPositions bool) map[string][]posting {
	lists := map[string][]posting{}
	for _, d := range docs {
		for position, word := range strings.Fields(d.text) {
			if list := lists[word]; len(list) == 0 || list[len(list)-1].row != d.row {
				lists[word] = append(list, posting{row: d.row})
			}
			last := &lists[word][len(lists[word])-1]
			if last.frequency++; hasPositions {
				last.positions = append(last.positions, uint32(position))
			}
		}
	}
	return lists
}

func postingsOf(t *testing.T, x *tantivy.Index, word string) (found []posting) {
	for _, s := range x.Segments() {
		list := &tantivy.List{Term: must(s.Lookup(word)), WithPositions: x.Config().HasPositions()}
		if list.Term.Docs == 0 {
			continue
		}
		must(0, s.Read(t.Context(), paimontest.Env(t), []*tantivy.List{list}))
		for i, doc := range list.Docs {
			p := posting{row: s.Row(doc), frequency: list.Frequency(i)}
			if list.WithPositions {
				p.positions = list.AppendPositions(nil, i, 0)
			}
			found = append(found, p)
		}
	}
	return found
}

func TestAFileHasItsDocuments(t *testing.T) {
	for seed, c := range []struct {
		docs, parts        int
		memory, longestGap int64
		hasPositions       bool
		leastSegments      int
	}{
		{0, 1, 1 << 30, 1, true, 0}, {1, 3, 1 << 30, 1, true, 1}, {1500, 1, 1 << 30, 1, true, 1}, {1500, 3, 1 << 30, 4, false, 3},
		{4000, 1, 1 << 18, 3, true, 3}, {300, 1, 1 << 30, 1 << 26, true, 2},
	} {
		docs := draw(uint64(seed), c.docs, c.longestGap)
		file, _, err := build(t.Context(), t, verbatim("whitespace", c.hasPositions), roomOf(t, c.memory), c.parts, docs)
		x := must(tantivy.FromBytes("file", must(file, err)))
		if x.Docs() != int64(c.docs) || len(x.Segments()) < c.leastSegments {
			t.Fatalf("%+v: %d documents in %d segments", c, x.Docs(), len(x.Segments()))
		}
		var tokens int64
		for word, want := range invert(docs, c.hasPositions) {
			if got := postingsOf(t, x, word); !reflect.DeepEqual(got, want) {
				t.Fatalf("%+v: %q is at %v, not %v", c, word, got, want)
			}
			for _, p := range want {
				tokens += int64(p.frequency)
			}
		}
		if x.Tokens() != tokens || postingsOf(t, x, "!") != nil {
			t.Errorf("%+v: %d tokens of %d, or a term that is only the start of others", c, x.Tokens(), tokens)
		}
	}
}

func TestListsThatEndAtABlock(t *testing.T) {
	for _, count := range []int{127, 128, 129, 256, 257, 512, 513} {
		docs := make([]document, count)
		for i := range docs {
			docs[i] = document{int64(i), fmt.Sprint("all w", i)}
		}
		file, _, err := build(t.Context(), t, verbatim("whitespace", true), roomOf(t, 1<<30), 1, docs)
		x := must(tantivy.FromBytes("file", must(file, err)))
		for word, want := range invert(docs, true) {
			if got := postingsOf(t, x, word); !reflect.DeepEqual(got, want) {
				t.Fatalf("of %d documents, %q is at %v, not %v", count, word, got, want)
			}
		}
	}
}

func TestTheShortestAndLongestTerms(t *testing.T) {
	longest := strings.Repeat("x", 65530)
	docs := []document{{0, ""}, {1, longest}, {2, longest + "x"}, {3, "x"}}
	for n := range docs {
		file, _, err := build(t.Context(), t, verbatim("raw", true), roomOf(t, 1<<30), 1, docs[:n+1])
		x := must(tantivy.FromBytes("file", must(file, err)))
		for _, d := range docs[:n+1] {
			if got := postingsOf(t, x, d.text); (len(got) == 1 && got[0].row == d.row) != (d.row != 2) {
				t.Errorf("the term of row %d is at %v", d.row, got)
			}
		}
	}
}

func TestANormIsTheLongestThatDoesNotExceedALength(t *testing.T) {
	for norm := range 255 {
		length, next := tantivy.Length(byte(norm)), tantivy.Length(byte(norm+1))
		if normOf(length) != byte(norm) || normOf(next-1) != byte(norm) {
			t.Errorf("the lengths from %d up to %d do not have the norm %d", length, next, norm)
		}
	}
	if got := normOf(math.MaxUint32); got != 255 {
		t.Errorf("the longest document has the norm %d", got)
	}
}

func TestNoDocumentOutscoresItsSkipEntry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := postingsWriter{inverter: &inverter{}}
		w.norms.items = rapid.SliceOfN(rapid.ByteRange(1, 120), blockSize, blockSize).Draw(t, "norms")
		for i, frequency := range rapid.SliceOfN(rapid.Uint32Range(1, 300), blockSize, blockSize).Draw(t, "frequencies") {
			w.docs[i], w.frequencies[i] = uint32(i), frequency
		}
		average := rapid.IntRange(1, 5000).Draw(t, "average")
		if rapid.Bool().Draw(t, "is known") {
			w.tokens = uint64(average * blockSize)
			w.saturations = saturationsOf(w.inverter)
		}
		score := func(norm byte, frequency uint32) float64 {
			return float64(frequency) / (float64(frequency) + 1.2*(0.25+0.75*float64(tantivy.Length(norm))/float64(average)))
		}
		bound := score(w.bestPair())
		for i, norm := range w.norms.items {
			if s := score(norm, w.frequencies[i]); s > bound*(1+1e-6) {
				t.Fatalf("document %d scores %v, above %v", i, s, bound)
			}
		}
	})
}

func TestMemory(t *testing.T) {
	const budget = 1 << 19
	a, docs := verbatim("whitespace", true), draw(0, 30_000, 1)
	file, peak, err := build(t.Context(), t, a, roomOf(t, budget), 1, docs)
	if err != nil || peak > budget || len(file) <= budget {
		t.Errorf("a file of %d bytes took %d of %d: %v", len(file), peak, budget, err)
	}
	if again, _, _ := build(t.Context(), t, a, roomOf(t, budget), 1, docs); !bytes.Equal(file, again) {
		t.Error("the same documents gave another file")
	}
	full := roomOf(t, budget)
	full.Disk = budget / 4
	for advice, room := range map[string]fileio.Room{"raise memory_limit": {Memory: budget}, "max_temp_directory_size": full} {
		if _, _, err := build(t.Context(), t, a, room, 1, docs); !errors.Is(err, fault.ErrMemory) || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want %s", err, advice)
		}
	}
}

func TestOneLongTextCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w := New(memory.DefaultAllocator, verbatim("whitespace", true), roomOf(t, 1<<30))
	defer w.Close()
	if err := w.Add(ctx, 0, bytes.Repeat([]byte("a "), 100_000)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRowsMustAscend(t *testing.T) {
	for _, docs := range [][]document{{{-1, ""}}, {{3, ""}, {3, ""}}} {
		if _, _, err := build(t.Context(), t, verbatim("raw", true), roomOf(t, 1<<30), 1, docs); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("%v: got %v", docs, err)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	a := must(analyzer.New(analyzer.Default()))
	for _, count := range []int{1, 100_000} {
		var texts [][]byte
		for _, d := range draw(0, count, 1) {
			texts = append(texts, []byte(d.text))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				w := New(memory.DefaultAllocator, a, fileio.Room{Memory: 1 << 30})
				for row, text := range texts {
					must(0, w.Add(b.Context(), int64(row), text))
				}
				must(0, w.Finish(b.Context(), io.Discard))
				w.Close()
			}
		})
	}
}
