package analyzer_test

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"duckdb-paimon-go/index/fulltext/analyzer"
)

// build takes options as "key=value key=value".
func build(options string) (*analyzer.Analyzer, error) {
	config, err := parse(options)
	if err != nil {
		return nil, err
	}
	return analyzer.New(config)
}

func parse(options string) (analyzer.Config, error) {
	values := map[string]string{}
	for option := range strings.FieldsSeq(options) {
		key, value, _ := strings.Cut(option, "=")
		values[key] = value
	}
	return analyzer.FromOptions(values)
}

func mustBuild(t testing.TB, options string) *analyzer.Analyzer {
	t.Helper()
	a, err := build(options)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// tokens returns "term@position|" for each token.
func tokens(t *analyzer.Tokenizer, text string) string {
	var out []byte
	t.Each([]byte(text), func(term []byte, position uint32) {
		out = append(strconv.AppendUint(append(append(out, term...), '@'), uint64(position), 10), '|')
	})
	return string(out)
}

func TestTokensAreTheLibrarys(t *testing.T) {
	for _, c := range []struct{ options, text, want string }{
		{"", "The quick foxes are RUNNING, aren't they?", "quick@1|fox@2|run@4|aren@5|t@6|"},
		{"", "", ""},
		{"", "being thé snake_case 3.14 x²", "the@1|snake@2|case@3|3@4|14@5|x2@6|"},
		{"", "İstanbul ΟΔΟΣ Straße Ærø ﬁsh e\u0301e", "i\u0307stanbul@0|οδοσ@1|strasse@2|aero@3|fish@4|e@5|e@6|"},
		{"", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb c", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa@0|c@2|"},
		{"", "一二三四五六七八九十一二三四 中文", "中文@1|"},
		{"tokenizer=simple lower-case=false stem=false", "The the Dogs", "The@0|Dogs@2|"},
		{"ascii-folding=false stem=false", "Café", "café@0|"},
		{"max-token-length=4", "one four é éé", "one@0|e@2|"},
		{"stop-words=running;dog", "running dogs of war", "run@0|war@3|"},
		{"remove-stop-words=false", "to be", "to@0|be@1|"},
		{"tokenizer=whitespace", "a-b\tCats,\vx\fy\r\nz\u00A0w ，", "a-b@0|cats,\vx@1|y@2|z\u00A0w@3|,@4|"},
		{"tokenizer=whitespace", "a\uFFFDbeing \uFFFDhopefully \uFFFD\U000F0000ational", "a\uFFFDb@0|\uFFFDhope@1|\uFFFD\U000F0000ation@2|"},
		{"tokenizer=raw", "Two Dogs", "two dog@0|"},
		{"tokenizer=raw", "", "@0|"},
		{"tokenizer=raw", "The", ""},
		{"tokenizer=ngram", "The cafés", "he @0|e c@0| ca@0|caf@0|afe@0|fes@0|"},
		{"tokenizer=ngram", "ab", ""},
		{"tokenizer=ngram ngram.min-gram=1 ngram.max-gram=3", "数据湖x", "数@0|数据@0|数据湖@0|据@0|据湖@0|据湖x@0|湖@0|湖x@0|x@0|"},
		{"tokenizer=ngram ngram.min-gram=2 ngram.max-gram=100 ngram.prefix-only=true", "Paimon", "pa@0|pai@0|paim@0|paimo@0|paimon@0|"},
		{"tokenizer=jieba", "小明硕士毕业于中国科学院计算所", "小明@0|硕士@1|毕业@2|于@3|中国@4|科学@5|学院@6|科学院@7|中国科学院@8|计算@9|计算所@10|"},
		{"tokenizer=jieba", "他来到了网易杭研大厦，Running the\r\ntests", "他@0|来到@1|了@2|网易@3|杭研@4|大厦@5|,@6|run@7| @8|\r\n@10|test@11|"},
		{"tokenizer=jieba jieba.search-mode=false", "南京市长江大桥", "南京市@0|长江大桥@1|"},
		{"tokenizer=jieba jieba.ordinal-position=false", "去 中华人民共和国", "去@0| @1|中华@2|华人@3|人民@4|共和@6|共和国@6|中华人民共和国@2|"},
		{"tokenizer=jieba", "吉林张华买T恤衫和U盘学C语言", "吉林@0|张华买@1|t恤@2|恤衫@3|t恤衫@4|和@5|u盘@6|学@7|语言@8|c语言@9|"},
		{"tokenizer=jieba", "v1.25%+a-3_b..c++与x㐀9", "v1.25%@0|+@1|a-3@2|_@3|b@4|..@5|c++@6|与@7|x㐀9@8|"},
		{"tokenizer=jieba", "哈哈哈哈哈哈哈丂丄丅龥鿕鿖𠀀", "哈哈@0|哈哈@1|哈哈@2|哈哈哈@3|哈哈哈@4|哈哈哈哈@5|哈哈@6|哈哈@7|哈哈哈@8|丂@9|丄@10|丅@11|龥@12|鿕@13|鿖𠀀@14|"},
		{"tokenizer=jieba", "张力很大的是不是", "张力@0|很大@1|的@2|不是@3|是不是@4|"},
		{"language=arabic remove-stop-words=false", "والمكتبات يكتبون", "والمكتبا@0|يكتب@1|"},
		{"language=danish", "og mulighederne", "mulighed@1|"},
		{"language=dutch", "de mogelijkheden", "mogelijk@1|"},
		{"language=finnish", "tällä taloissamme", "tal@0|talo@1|"},
		{"language=french", "les avions continuellement", "avion@1|continuel@2|"},
		{"language=german", "die Häuser aufeinanderfolgenden", "haus@1|aufeinanderfolg@2|"},
		{"language=hungarian", "az házakban", "haz@1|"},
		{"language=italian", "gli abbandonati", "abbandon@1|"},
		{"language=norwegian", "og bøkene", "bok@1|"},
		{"language=portuguese", "os quilométricas", "quilometr@1|"},
		{"language=romanian remove-stop-words=false", "absenţele copiilor", "absent@0|cop@1|"},
		{"language=russian", "и важнейшими", "важн@1|"},
		{"language=spanish", "los trabajadores", "trabaj@1|"},
		{"language=swedish", "och flickorna", "flick@1|"},
		{"language=tamil remove-stop-words=false", "மரஙகள அவனை", "மரஙகள@0|அவனை@1|"},
		{"language=turkish remove-stop-words=false", "kitaplarımızdan", "kitap@0|"},
		{"language=DE", "Katzen", "katz@0|"},
		{"language=arabic tokenizer=whitespace stop-words=x", "\"الكتاب\"، ا.لكتاب x", "كتاب@0|كتاب@1|"},
		{"language=greek stem=false stop-words=και", "Γάτες και σκύλοι", "γάτες@0|σκύλοι@2|"},
		{"language=none stem=false remove-stop-words=false", "Cats", "cats@0|"},
	} {
		tokenizer := mustBuild(t, c.options).Tokenizer()
		for _, pass := range []string{"first", "remembered"} {
			if got := tokens(tokenizer, c.text); got != c.want {
				t.Errorf("%s: %q, %s:\n got %q\nwant %q", c.options, c.text, pass, got, c.want)
			}
		}
	}
}

// The sums are of the library's tokens. A Go with a Unicode newer than the library's would change them.
func TestEveryCharacter(t *testing.T) {
	var text []byte
	for r := rune(1); r <= utf8.MaxRune; r++ {
		if utf8.ValidRune(r) {
			text = append(utf8.AppendRune(append(text, 'a'), r), ' ')
		}
	}
	for options, want := range map[string]uint32{
		"ascii-folding=false":                   0x1fe0299d,
		"tokenizer=whitespace lower-case=false": 0xb3698c0e,
	} {
		tokenizer := mustBuild(t, options+" stem=false remove-stop-words=false").Tokenizer()
		if got := crc32.ChecksumIEEE([]byte(tokens(tokenizer, string(text)))); got != want {
			t.Errorf("%s: the sum is %#x, want %#x", options, got, want)
		}
	}
}

func TestBytesAreDecodedAsByJava(t *testing.T) {
	const text = "x\xe4\xb8y\xed\xa0\x80\xc0\x80\x00z"
	for options, want := range map[string]string{
		"":              "x@0|y@1|z@2|",
		"tokenizer=raw": "x\uFFFDy\uFFFD\uFFFD\uFFFD\x00z@0|",
	} {
		if got := tokens(mustBuild(t, options).Tokenizer(), text); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}

func TestQueryTokens(t *testing.T) {
	for options, want := range map[string][]analyzer.Token{
		"tokenizer=jieba": {{"数据", 0}, {"湖", 3}},
		"tokenizer=ngram ngram.min-gram=1 ngram.max-gram=1": {{"数", 0}, {"据", 0}, {" ", 0}, {"\u3000", 0}, {"湖", 0}},
	} {
		if got := mustBuild(t, options).QueryTokens("数据 \u3000湖", false); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", options, got, want)
		}
	}
}

func TestTermsBeyondTantivysLimitAreDropped(t *testing.T) {
	tokenizer := mustBuild(t, "max-token-length=1000000 ascii-folding=false").Tokenizer()
	longest := strings.Repeat("x", 65530)
	grows := strings.Repeat("İ", 30000) // to 90,000 bytes
	if got := tokens(tokenizer, longest+"x "+grows+" "+longest); got != longest+"@2|" {
		t.Errorf("got %d bytes that start with %.20q", len(got), got)
	}
}

// Quadratic work on any of these would not end.
func TestGiantRuns(t *testing.T) {
	const n = 1 << 20
	for _, c := range []struct {
		options, unit string
		want          int
	}{
		{"max-token-length=100000000", "y", 0},
		{"tokenizer=ngram", "y", n - 2},
		{"tokenizer=jieba", "y", 0},
		{"tokenizer=jieba", "中国", n},
		{"tokenizer=jieba", "丄", n}, // unknown, so all of it goes to the Markov model
	} {
		got := 0
		mustBuild(t, c.options).Tokenizer().Each(bytes.Repeat([]byte(c.unit), n), func([]byte, uint32) { got++ })
		if got != c.want {
			t.Errorf("%s: %q gives %d tokens, want %d", c.options, c.unit, got, c.want)
		}
	}
}

func TestMoreWordsThanAreRemembered(t *testing.T) {
	tokenizer := mustBuild(t, "stem=false").Tokenizer()
	for i := range 400_000 {
		n := strconv.Itoa(i)
		if got, want := tokens(tokenizer, "W"+n+" the W"+n), "w"+n+"@0|w"+n+"@2|"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

const sample = "The quick brown foxes were jumping over 12 lazy dogs, near the café by the river. 他来到了网易杭研大厦"

var everyTokenizer = []string{"default", "whitespace", "raw", "ngram", "jieba"}

func TestKnownWordsAllocateNothing(t *testing.T) {
	for _, name := range everyTokenizer {
		tokenizer, text := mustBuild(t, "tokenizer="+name).Tokenizer(), []byte(sample)
		each := func() {
			count := 0
			tokenizer.Each(text, func([]byte, uint32) { count++ })
		}
		each()
		if n := testing.AllocsPerRun(3, each); n > 0 {
			t.Errorf("%s: %v allocations for a text", name, n)
		}
	}
}

func FuzzTokenizers(f *testing.F) {
	var analyzers []*analyzer.Analyzer
	for _, name := range everyTokenizer {
		analyzers = append(analyzers, mustBuild(f, "tokenizer="+name))
	}
	for name := range strings.FieldsSeq(`arabic danish dutch finnish french german hungarian italian norwegian
		portuguese romanian russian spanish swedish tamil turkish`) {
		analyzers = append(analyzers, mustBuild(f, "tokenizer=whitespace stop-words=x language="+name))
	}
	unfiltered := mustBuild(f, "tokenizer=jieba jieba.search-mode=false max-token-length=65531 "+
		"lower-case=false stem=false remove-stop-words=false ascii-folding=false")
	f.Add(sample)
	f.Add("v1.2%\r\n\xe4\xb8 \uFFFDies والمكتبات важнейшими மரங்கள் kitapları")
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range analyzers {
			tokenizer := a.Tokenizer()
			if first, again := tokens(tokenizer, text), tokens(tokenizer, text); first != again || !utf8.ValidString(first) {
				t.Errorf("%+v: %q, then %q", a.Config(), first, again)
			}
		}
		if utf8.ValidString(text) && len(text) <= analyzer.MaxTermBytes {
			var joined []byte
			unfiltered.Tokenizer().Each([]byte(text), func(term []byte, _ uint32) { joined = append(joined, term...) })
			if string(joined) != text {
				t.Errorf("jieba's words make %q", joined)
			}
		}
	})
}

func BenchmarkEach(b *testing.B) {
	for _, name := range everyTokenizer {
		b.Run(name, func(b *testing.B) {
			tokenizer, text := mustBuild(b, "tokenizer="+name).Tokenizer(), []byte(sample)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				tokenizer.Each(text, func([]byte, uint32) {})
			}
		})
	}
}
