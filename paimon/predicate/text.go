package predicate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/types"
)

// Text that is not UTF-8 is read with U+FFFD for its malformed bytes, while statistics, bucket hashes and indexes know it
// by the stored ones. Both spellings share what comes before the first malformed byte, and go on with no ASCII.
const (
	replacement      = "\uFFFD"
	afterReplacement = "\uFFFE"
	leastMalformed   = "\x80"
)

// Text is Leaf for a test of text, or of an array of it. Every value that passes the test as it is read passes the result
// both as it is read and as it is stored. The values must be UTF-8.
func Text(op Op, field int, values ...types.Value) *P {
	switch {
	case op >= Less && op <= GreaterEq:
		return textBound(op, field, values[0].Bytes())
	case op == NotIn || !slices.ContainsFunc(values, HasReplacement):
		return Leaf(op, field, values...)
	case op == In || op == StartsWith:
		return withReplacements(op, field, values)
	}
	return Leaf(NotNull, field)
}

// HasReplacement reports whether text has U+FFFD, and so may be stored as other bytes.
func HasReplacement(v types.Value) bool { return strings.Contains(v.Bytes(), replacement) }

// textBound finds where U+FFFD in place of a character of the bound would pass it, though a malformed byte might not.
func textBound(op Op, field int, bound string) *P {
	const mostPrefixes = 64
	p, isLower := Leaf(op, field, types.BytesValue(bound)), op == Greater || op == GreaterEq
	for at, r := range bound {
		switch {
		case r < utf8.RuneSelf, isLower && r > utf8.RuneError, !isLower && r < utf8.RuneError:
		case len(p.MalformedAfter) < mostPrefixes:
			p.MalformedAfter = append(p.MalformedAfter, bound[:at])
		case isLower:
			return textBound(GreaterEq, field, bound[:at])
		default:
			return Or(textBound(Less, field, bound[:at]), Text(StartsWith, field, types.BytesValue(bound[:at])))
		}
	}
	return p
}

// withReplacements weakens the values that have U+FFFD to what they say up to the first.
func withReplacements(op Op, field int, values []types.Value) *P {
	const mostExact, mostPrefixes = 4, 256
	var plain []types.Value
	var prefixes []string
	for _, v := range values {
		if prefix, _, found := strings.Cut(v.Bytes(), replacement); found {
			prefixes = append(prefixes, prefix)
		} else {
			plain = append(plain, v)
		}
	}
	slices.Sort(prefixes)
	if prefixes = slices.Compact(prefixes); len(prefixes) > mostPrefixes {
		return Leaf(NotNull, field)
	}
	var parts []*P
	if len(plain) > 0 {
		parts = append(parts, Leaf(op, field, plain...))
	}
	for i, prefix := range prefixes {
		if i >= mostExact {
			parts = append(parts, Leaf(StartsWith, field, types.BytesValue(prefix)))
			continue
		}
		low, high := Leaf(GreaterEq, field, types.BytesValue(prefix+replacement)), Leaf(Less, field, types.BytesValue(prefix+afterReplacement))
		low.MalformedAfter, high.MalformedAfter = []string{prefix}, []string{prefix}
		parts = append(parts, And(low, high))
	}
	return Or(parts...)
}

// dropExcluded takes from the leaves of a conjunction the malformed text that another leaf rules out as it is read.
// That keeps a range with two bounds as sharp as it is for valid text.
func dropExcluded(parts []*P) {
	for i, p := range parts {
		if len(p.MalformedAfter) == 0 {
			continue
		}
		narrowed := *p
		narrowed.MalformedAfter = slices.DeleteFunc(slices.Clone(p.MalformedAfter), func(prefix string) bool {
			low, high := types.BytesValue(prefix+replacement), types.BytesValue(prefix+afterReplacement)
			return slices.ContainsFunc(parts, func(other *P) bool {
				return other.IsLeaf() && other.Field == p.Field && other.MapKey == p.MapKey && !other.mightMatchBetween(low, high)
			})
		})
		parts[i] = &narrowed
	}
}

// acceptsMalformed reports whether text has a malformed byte right after one of the leaf's prefixes.
func (p *P) acceptsMalformed(text string) bool {
	for _, prefix := range p.MalformedAfter {
		rest, ok := strings.CutPrefix(text, prefix)
		if !ok {
			break
		}
		if r, size := utf8.DecodeRuneInString(rest); r == utf8.RuneError && size == 1 {
			return true
		}
	}
	return false
}

// mightHoldMalformed reports whether acceptsMalformed might hold for some text from low to high.
func (p *P) mightHoldMalformed(low, high string) bool {
	return slices.ContainsFunc(p.MalformedAfter, func(prefix string) bool {
		first, lowShares := strings.CutPrefix(low, prefix)
		last, highShares := strings.CutPrefix(high, prefix)
		switch {
		case !lowShares && low > prefix, !highShares && high < prefix, highShares && last < leastMalformed:
			return false
		case !lowShares || !highShares:
			return true
		}
		// Only between characters that differ in no more than their last byte is everything well formed.
		_, size := utf8.DecodeRuneInString(first)
		_, lastSize := utf8.DecodeRuneInString(last)
		return size < 2 || size != lastSize || first[:size-1] != last[:size-1]
	})
}

// asStored widens bounds that a writer may have decoded. Java turns them into strings, so that U+FFFD stands for any
// malformed bytes, and may then round a shortened maximum up to U+FFFE.
func (p *P) asStored(low, high types.Value) (_, _ types.Value) {
	if prefix, _, found := strings.Cut(low.Bytes(), replacement); found {
		low = types.BytesValue(prefix + leastMalformed)
	}
	prefix, _, _ := strings.Cut(high.Bytes(), replacement)
	if prefix, _, _ = strings.Cut(prefix, afterReplacement); len(prefix) < len(high.Bytes()) && len(p.Values) > 0 {
		high = types.BytesValue(prefix + strings.Repeat("\xff", len(p.Values[len(p.Values)-1].Bytes())+1))
	}
	return low, high
}
