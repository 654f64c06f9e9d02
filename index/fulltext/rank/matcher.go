package rank

// With slop, the ways in which a phrase matches can multiply with each token. A row gets so many at a time, and in all so
// many for each position that it has.
const (
	maxWays         = 1 << 22
	baseWays        = 1 << 14
	waysPerPosition = 1 << 10
)

// matcher joins the positions of a phrase's tokens, which are shifted so that an exact phrase has them all equal. It counts as
// Tantivy 0.26 does, which with slop is not the number of all possible matches.
type matcher struct {
	// left is where the tokens so far match, and right where the next one is.
	left, right []uint32
	// spent is the slop used at each of left, or empty for none. Like Tantivy's, it wraps at 256.
	spent []uint8
	slop  uint32

	next      []uint32
	nextSpent []uint8
	budget    int
}

func (m *matcher) start(slop uint32) {
	m.slop, m.spent, m.budget = slop, m.spent[:0], baseWays+waysPerPosition*len(m.left)
}

func distance(a, b uint32) uint32 { return max(a, b) - min(a, b) }

// exactly keeps those of left that are in right, and counts them.
func (m *matcher) exactly() uint32 {
	kept := m.left[:0]
	for left, right := m.left, m.right; len(left) > 0 && len(right) > 0; {
		l, r := left[0], right[0]
		if l == r {
			kept = append(kept, l)
		}
		if l <= r {
			left = left[1:]
		}
		if r <= l {
			right = right[1:]
		}
	}
	m.left = kept
	return uint32(len(kept))
}

// nearby counts pairs within the slop. Each uses up all of left that is not past its position in right.
func (m *matcher) nearby() (count uint32) {
	for left, right := m.left, m.right; len(left) > 0 && len(right) > 0; {
		switch l, r := left[0], right[0]; {
		case distance(l, r) <= m.slop:
			left, right = left[1:], right[1:]
			for len(left) > 0 && left[0] <= r {
				left = left[1:]
			}
			count++
		case l < r:
			left = left[1:]
		default:
			right = right[1:]
		}
	}
	return count
}

func (m *matcher) spentAt(i int) uint32 {
	if len(m.spent) == 0 {
		return 0
	}
	return uint32(m.spent[i])
}

// total returns the slop that it takes to join a position of left and one of right.
func (m *matcher) total(l, r int) uint32 { return m.spentAt(l) + distance(m.left[l], m.right[r]) }

// carrying counts the pairs that the remaining slop allows. Unless the token is the last, both ends of each pair become the
// new left. It gives up if those are too many.
func (m *matcher) carrying(last bool) (count uint32, ok bool) {
	m.next, m.nextSpent = m.next[:0], m.nextSpent[:0]
	m.budget += waysPerPosition * len(m.right)
	l, r := 0, 0
	for l < len(m.left) && r < len(m.right) {
		switch {
		case m.total(l, r) <= m.slop:
			if !last {
				m.keepPair(l, r)
			}
			if m.budget < 0 || len(m.next) > maxWays {
				return 0, false
			}
			count, l, r = count+1, l+1, r+1
		case m.left[l] < m.right[r]:
			l++
		default:
			r++
		}
	}
	if last {
		return count, true
	}
	// What remains on one side may still pair with the end of the other.
	for ; r < len(m.right); r++ {
		if total := m.total(len(m.left)-1, r); total <= m.slop {
			m.keep(m.right[r], total)
		}
	}
	for ; l < len(m.left); l++ {
		if total := m.total(l, len(m.right)-1); total <= m.slop {
			m.keep(m.left[l], total)
		}
	}
	m.left, m.next, m.spent, m.nextSpent = m.next, m.left, m.nextSpent, m.spent
	return count, true
}

// keepPair keeps the lower end of a pair, what follows that on its side up to the higher end, and the higher end.
func (m *matcher) keepPair(l, r int) {
	lower, higher := m.right[r:], m.left[l]
	if m.left[l] < m.right[r] {
		lower, higher = m.left[l:], m.right[r]
	}
	var total uint32
	for _, position := range lower {
		if position > higher {
			break
		}
		total = m.spentAt(l) + higher - position
		m.keep(position, total)
	}
	m.keep(higher, total)
}

func (m *matcher) keep(position, total uint32) {
	m.budget--
	if end := len(m.next) - 1; end >= 0 && m.next[end] == position {
		m.nextSpent[end] = min(m.nextSpent[end], uint8(total))
	} else {
		m.next, m.nextSpent = append(m.next, position), append(m.nextSpent, uint8(total))
	}
}
