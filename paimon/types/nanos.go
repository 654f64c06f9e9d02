package types

import "slices"

// IsNanos reports whether t is a timestamp that is delivered in nanoseconds, which reach only from 1677 to 2262.
func (t *Type) IsNanos() bool { return t.Kind == Timestamp && t.Precision > 6 && !t.Micros }

// InMicros returns t with Micros set wherever it IsNanos.
func (t *Type) InMicros() *Type {
	return t.withNanos(func(t *Type) { t.Micros, t.Clamped = true, false })
}

// Clamping returns t with Clamped set wherever it IsNanos.
func (t *Type) Clamping() *Type { return t.withNanos(func(t *Type) { t.Clamped = true }) }

// withNanos copies only the types that change.
func (t *Type) withNanos(change func(*Type)) *Type {
	if t.Find((*Type).IsNanos) == nil {
		return t
	}
	c := *t
	if c.IsNanos() {
		change(&c)
	}
	c.Key, c.Elem, c.Fields = t.Key.withNanos(change), t.Elem.withNanos(change), slices.Clone(t.Fields)
	for i, member := range t.Fields {
		c.Fields[i].Type = member.Type.withNanos(change)
	}
	return &c
}
