package orc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

const null = "(null)"

func unless(isNull bool, value any) string {
	if isNull {
		return null
	}
	return fmt.Sprint(value)
}

func TestValuesFollowTheRecipe(t *testing.T) {
	fields := fieldsOf("id BIGINT, noisy INT, outliers BIGINT, few STRING, uniq STRING, flag BOOLEAN, tiny TINYINT, sparse INT, " +
		"list ARRAY<STRING>, missing ARRAY<INT>, rec ROW<missing INT, a INT>")
	_, files := fixture("orc-stripes")
	i := 0
	for _, data := range files {
		for _, got := range must(readAll(t, data, fields, defaults)) {
			outlier, member := i*31%50-10, "null"
			if i%97 == 0 {
				outlier = 1000000000000 + i
			}
			if i%8 > 0 {
				member = strconv.Itoa(i % 8)
			}
			want := []string{
				strconv.Itoa(i), strconv.Itoa(i*7919%1009 - 500), strconv.Itoa(outlier), unless(i%11 == 0, "c"+strconv.Itoa(i%5)),
				"u" + strconv.Itoa(i), unless(i%17 == 0, i%100 < 60), strconv.Itoa(i/7%256 - 128), unless(i < 2995 || i > 3005, i),
				unless(i%9 == 0, "["+strings.Join([]string{`"a"`, "null", `"c"`}[:i%4], ",")+"]"), null,
				unless(i%6 == 0, `{"a":`+member+`,"missing":null}`),
			}
			if !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
			i++
		}
	}
	if i != 7500 {
		t.Errorf("got %d rows", i)
	}
}

func TestSelectionsAgreeWithWholeFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"orc-stripes", "codecs-orc", "types-nested-orc", "types-scalar-orc", "types-time-orc"} {
		fields, files := fixture(name)
		for _, data := range files {
			f := must(open(t, data, defaults))
			all := must(read(t, f, fields, rowset.Everything()))
			for gap := int64(2); gap <= 2*f.Rows(); gap *= 3 {
				var (
					rows rowset.Set
					want [][]string
				)
				for at := random.Int64N(gap); at < f.Rows(); at += 1 + random.Int64N(gap) {
					rows, want = rows.Append(at, at+1), append(want, all[at])
				}
				if got := must(read(t, f, fields, rows)); !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("%s: rows %v differ from those of the whole file", name, rows)
				}
			}
		}
	}
}

func TestCutsAreWhereReadingIsCheap(t *testing.T) {
	fields, files := fixture("orc-stripes")
	f := must(open(t, files[0], defaults))
	all := must(read(t, f, fields, rowset.Everything()))
	var cuts []int64
	for row := range f.Rows() + 1 {
		if cut := must(f.Cut(t.Context(), row)); cut == row {
			cuts = append(cuts, cut)
		} else if cut != cuts[len(cuts)-1] {
			t.Fatalf("row %d is cut at %d, after the cuts %v", row, cut, cuts)
		}
	}
	for i, end := range cuts[1:] {
		got := must(read(t, f, fields, rowset.Span(cuts[i], end)))
		if len(got) > 1000 || !slices.EqualFunc(got, all[cuts[i]:end], slices.Equal) {
			t.Errorf("the rows from %d to %d are too many or wrong", cuts[i], end)
		}
	}
}

func TestSmallDictionariesAreKept(t *testing.T) {
	_, files := fixture("orc-stripes")
	f := must(open(t, files[0], defaults))
	for rows, want := range map[int64]arrow.Type{2: arrow.STRING, 500: arrow.DICTIONARY} {
		stream := must(f.Read(t.Context(), fieldsOf("few STRING"), rowset.Span(0, rows)))
		batch := must(stream.Next(t.Context()))
		stream.Close()
		if got := batch.Columns[0]; got.DataType().ID() != want || got.ValueStr(1) != "c1" {
			t.Errorf("%d rows: got %v", rows, got)
		}
		batch.Release()
	}
}

func TestCharLosesItsPadding(t *testing.T) {
	_, files := fixture("types-scalar-orc")
	got := make([]string, 12)
	for _, data := range files {
		for _, row := range must(readAll(t, data, fieldsOf("id INT, c5 CHAR(5)"), defaults)) {
			got[must(strconv.Atoi(row[0]))] = row[1]
		}
	}
	if want := []string{"abcde", "ab", "", null, "ab", " a", "日本語", "é", "zzzzz", "A", "", null}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestStringsAreCutAndMended(t *testing.T) {
	long := strings.Repeat("a", 40)
	for _, c := range []struct {
		wanted, bytes string
		lengths       []int64
		want          []string
	}{
		{"STRING", "é", []int64{1, 1}, []string{"\uFFFD", "\uFFFD"}},
		{"STRING", long + "\xffé", []int64{41, 0, 2}, []string{long + "\uFFFD", "", "é"}},
		{"VARCHAR(2)", "日本語a b", []int64{9, 3}, []string{"日本", "a "}},
		{"CHAR(2)", "日本語a b", []int64{9, 3}, []string{"日本", "a"}},
	} {
		data := build(len(c.lengths), "", builtColumn{kind: footer.String, streams: map[int][]byte{
			footer.DataStream: []byte(c.bytes), footer.LengthStream: unsigned(c.lengths...),
		}})
		if got := slices.Concat(must(readAll(t, data, fieldsOf("c "+c.wanted), defaults))...); !slices.Equal(got, c.want) {
			t.Errorf("%q as %s: got %q", c.bytes, c.wanted, got)
		}
	}
}

func TestLegacyLocalZone(t *testing.T) {
	fields, files := fixture("orc-local-zone-legacy")
	for _, c := range []struct {
		zone   string
		legacy bool
		hour   string
	}{{"America/Los_Angeles", true, "12"}, {"UTC", true, "20"}, {"America/Los_Angeles", false, "20"}} {
		options := defaults
		options.Zone, options.LegacyLocalZone = must(zone.Load(c.zone)), c.legacy
		row := must(readAll(t, files[1], fields, options))[0]
		if !strings.Contains(row[1], c.hour+":00:00.123456") || !strings.Contains(row[2], "12:00:00.123456") {
			t.Errorf("%+v: got %q", c, row)
		}
	}
}

func TestTimestamps(t *testing.T) {
	const epoch, hour, year1899 = 1420070400, 3600, -2240524800
	for _, c := range []struct {
		name, zone, wanted string
		seconds, nanos     int64 // as stored
		want               int64
	}{
		{"trailing zeros", "UTC", "TIMESTAMP(9)", 1 - epoch, 5<<3 | 7, 1_500_000_000},
		{"before 1970", "GMT", "TIMESTAMP(9)", -1 - epoch, 5<<3 | 7, -1_500_000_000},
		{"under a millisecond before 1970", "", "TIMESTAMP(6)", -1 - epoch, 1999 << 3, -999_999},
		{"negative nanoseconds", "UTC", "TIMESTAMP(9)", -1 - epoch, -7 << 3, -1_000_000_007},
		{"fixed offset", "GMT+08:00", "TIMESTAMP(6)", 0, 0, epoch * 1e6},
		{"summer time", "PST", "TIMESTAMP(6)", 180 * 24 * hour, 0, (epoch + 180*24*hour + hour) * 1e6},
		{"before 1900", "Asia/Shanghai", "TIMESTAMP(6)", year1899 - epoch, 0, year1899 * 1e6},
		{"local zone in the oldest releases", "PRC", "TIMESTAMP(6) WITH LOCAL TIME ZONE", 0, 0, epoch * 1e6},
	} {
		data := build(1, c.zone, builtColumn{kind: footer.Timestamp, streams: map[int][]byte{
			footer.DataStream: signed(c.seconds), footer.SecondaryStream: unsigned(c.nanos),
		}})
		stream := must(must(open(t, data, defaults)).Read(t.Context(), fieldsOf("c "+c.wanted), rowset.Everything()))
		batch := must(stream.Next(t.Context()))
		if got := column.Raw[int64](batch.Columns[0].Data())[0]; got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
		batch.Release()
		stream.Close()
	}
}

func TestTimestampsBeyondNanosecondsAreRefused(t *testing.T) {
	for _, seconds := range []int64{1e10, -2e10} {
		data := build(1, "UTC", builtColumn{kind: footer.Timestamp, streams: map[int][]byte{
			footer.DataStream: signed(seconds), footer.SecondaryStream: unsigned(0),
		}})
		_, err := readAll(t, data, fieldsOf("c TIMESTAMP(9)"), defaults)
		if !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), "outside the range of TIMESTAMP_NS") {
			t.Errorf("%d seconds: got %v", seconds, err)
		}
	}
}

func TestDecimalsTakeTheColumnsScale(t *testing.T) {
	var digits []byte
	for _, v := range []int64{15, -7, 12345, -12345, 12344, 0, 3} {
		digits = append(digits, signed(v)[1:]...)
	}
	data := build(7, "", builtColumn{kind: footer.Decimal, streams: map[int][]byte{
		footer.DataStream: digits, footer.SecondaryStream: signed(1, 0, 3, 3, 3, 30, -2),
	}})
	for _, wanted := range []string{"c DECIMAL(5, 2)", "c DECIMAL(30, 2)"} {
		got := slices.Concat(must(readAll(t, data, fieldsOf(wanted), defaults))...)
		if want := []string{"1.5", "-7", "12.35", "-12.35", "12.34", "0", "300"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v", wanted, got)
		}
	}
}

func TestLargeValuesMakeSmallBatches(t *testing.T) {
	want := slices.Concat([]int64{1, 2, firstAllowance + 1}, slices.Repeat([]int64{1 << 20}, 10), slices.Repeat([]int64{3}, 100))
	var size int64
	for _, n := range want {
		size += n
	}
	data := build(len(want), "", builtColumn{kind: footer.Binary, streams: map[int][]byte{
		footer.DataStream: bytes.Repeat([]byte{'x'}, int(size)), footer.LengthStream: unsigned(want...),
	}})
	stream := must(must(open(t, data, defaults)).Read(t.Context(), fieldsOf("c BYTES"), rowset.Everything()))
	defer stream.Close()
	var got []int64
	for {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		values := must(batch, err).Columns[0].(*array.Binary)
		if len(values.ValueBytes()) > firstAllowance+column.BatchBytes {
			t.Errorf("a batch has %d bytes", len(values.ValueBytes()))
		}
		for i := range values.Len() {
			got = append(got, int64(values.ValueLen(i)))
		}
		batch.Release()
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the lengths %v", got)
	}
}

func TestManyColumnsShareABatch(t *testing.T) {
	const rows = 3000
	lengths := slices.Repeat([]int64{200}, rows)
	for sql, c := range map[string]builtColumn{
		"c BIGINT": {kind: footer.Long, streams: map[int][]byte{footer.DataStream: signed(lengths...)}},
		"c BYTES":  {kind: footer.Binary, streams: map[int][]byte{footer.DataStream: make([]byte, 200*rows), footer.LengthStream: unsigned(lengths...)}},
	} {
		env := paimontest.Env(t)
		env.Budget.Memory = 4 << 20
		f := must(Open(t.Context(), env, fileio.InMemory("data.orc", build(rows, "", c)), defaults))
		paimontest.CheckBatches(t, env, must(f.Read(t.Context(), slices.Repeat(fieldsOf(sql), 100), rowset.Everything())), rows)
	}
}

func TestRowsWithoutColumns(t *testing.T) {
	_, files := fixture("orc-stripes")
	if got := must(read(t, must(open(t, files[0], defaults)), nil, rowset.Span(1500, 9000))); len(got) != 5000 {
		t.Errorf("got %d rows", len(got))
	}
}

func BenchmarkScan(b *testing.B) {
	fields, files := fixture("orc-stripes")
	f := must(Open(b.Context(), paimontest.Env(b), fileio.InMemory("data.orc", files[0]), defaults))
	for _, field := range fields {
		b.Run(field.Name, func(b *testing.B) {
			for b.Loop() {
				stream := must(f.Read(b.Context(), []types.Field{field}, rowset.Everything()))
				for batch, err := stream.Next(b.Context()); !errors.Is(err, io.EOF); batch, err = stream.Next(b.Context()) {
					must(batch, err).Release()
				}
				stream.Close()
			}
		})
	}
}
