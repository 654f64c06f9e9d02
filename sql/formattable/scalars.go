package formattable

import (
	"fmt"

	"duckdb-paimon-go/paimon/types"
)

// spelling says, in regular expressions, which texts are values of a type.
type spelling struct {
	// agreed has texts that Java and DuckDB take for the same value, or that both reject.
	agreed string
	// doubtful has all others that Java may take. What is in neither is malformed.
	doubtful string
}

const (
	space      = `[\x00- ]*`
	unsigned   = `(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?`
	hourMinute = `([01]\d|2[0-3]):[0-5]\d`
	clock      = hourMinute + `:[0-5]\d`
	numeric    = `(?s)` + space + `[+-]?\d.*`
)

func spellingOf(t *types.Type) spelling {
	switch kind := t.Kind; {
	case kind == types.Boolean:
		return spelling{`[tT][rR][uU][eE]|[fF][aA][lL][sS][eE]`, `(?i)true|false`}
	case kind.IsInteger():
		return spelling{`[+-]?\d+`, `[+-]?\p{Nd}+`}
	case kind.IsFloat():
		return spelling{`NaN|[+-]?(Infinity|` + unsigned + `)`, space + `[+-]?(NaN|Infinity|[\d.][[:xdigit:]xXpP.+-]*)` + space}
	case kind == types.Decimal:
		return spelling{`[+-]?` + unsigned, space + `[+-]?[\p{Nd}.][\p{Nd}eE.+-]*` + space}
	case kind.IsBinary():
		return spelling{`([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?`, `[A-Za-z0-9+/]*`}
	case kind == types.Date:
		return spelling{`\d{4}-\d\d?-\d\d?|-?\d{1,8}`, numeric}
	case kind == types.Time:
		return spelling{clock + `(\.\d{1,3})?`, numeric}
	}
	// Java takes the 29th to 31st of a shorter month for its last day.
	const date = `[1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|` +
		`([1-9]\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29|0001-01-01`
	return spelling{`(` + date + `)([ T]` + clock + `(\.\d{1,9})?|T` + hourMinute + `)?`, numeric}
}

// needsZone says why instants that are spelled as text cannot be read.
const needsZone = "is spelled in the writer's time zone; name that as LOCAL_TIME_ZONE on ATTACH"

// cast converts text of the agreed spelling. It gives NULL where Java rejects it.
func (t Table) cast(text string, to *types.Type) string {
	name, _ := typeName(to)
	switch kind := to.Kind; {
	case kind.IsBinary():
		return "from_base64(" + text + ")"
	case kind == types.Date:
		return fmt.Sprintf("coalesce(DATE '1970-01-01' + TRY_CAST(%[1]s AS INT), TRY_CAST(%[1]s AS DATE))", text)
	case !kind.IsTimestamp():
		return fmt.Sprintf("TRY_CAST(%s AS %s)", text, name)
	}
	kept := len("2000-01-01 00:00:00")
	if to.Precision > 0 {
		kept += len(".") + min(to.Precision, len("123456789"))
	}
	if to.Kind == types.Timestamp {
		return fmt.Sprintf("CAST(left(%s, %d) AS %s)", text, kept, name)
	}
	// Of a time that the clocks showed twice, DuckDB takes the later and Java the earlier.
	return fmt.Sprintf("list_transform([timezone(%[1]s, CAST(left(%[2]s, %[3]d) AS TIMESTAMP))], lambda late: list_min(list_filter("+
		"[late, late - INTERVAL 30 MINUTE, late - INTERVAL 1 HOUR, late - INTERVAL 2 HOUR], "+
		"lambda early: timezone(%[1]s, early) = timezone(%[1]s, late))))[1]",
		literal(t.Zone.String()), text, min(kept, len("2000-01-01 00:00:00.123456")))
}

// parse returns the value of some text of a column. Malformed text is NULL if the parser is lenient, and fails otherwise.
func (t Table) parse(text, column string, to *types.Type, lenient bool) string {
	switch kind := to.Kind; {
	case kind.IsString():
		return text
	case !kind.IsScalar():
		return refusal(column, to, "is not supported in text files")
	case kind == types.TimestampLTZ && t.Zone == nil:
		return refusal(column, to, needsZone)
	}
	s := spellingOf(to)
	matches := func(pattern string) string { return fmt.Sprintf("regexp_full_match(%s, %s)", text, literal(pattern)) }
	fails := func(why string) string {
		return failure(literal(fmt.Sprintf("column %q: '", column)), "left("+text+", 100)", literal(fmt.Sprintf("' %s %v", why, to)))
	}
	malformed := fails("is not a value of")
	if lenient {
		malformed = "NULL"
	}
	rejected := malformed
	if to.Kind == types.Decimal {
		rejected = "NULL" // it is too large
	}
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN NULL WHEN %s THEN coalesce(%s, %s) WHEN %s THEN %s ELSE %s END",
		text, matches(s.agreed), t.cast(text, to), rejected, matches(s.doubtful), fails("is a spelling that is not supported for"), malformed)
}
