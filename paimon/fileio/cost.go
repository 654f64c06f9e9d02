package fileio

// Cost is what a request costs where a file lies, in the terms that a reader trades against it.
type Cost struct {
	// Waits says that a request mostly waits for a network, so that requests should overlap.
	Waits bool
	// Page is the least that is worth a request, and Gap the unwanted bytes that are cheaper than another.
	Page, Gap int64
	// ReadAhead is what one request should bring to a reader that goes on in order.
	ReadAhead int64
}

// CostOf returns the cost of the files at or under a path.
func CostOf(path string) Cost {
	if IsRemote(path) {
		return Cost{Waits: true, Page: 64 << 10, Gap: 256 << 10, ReadAhead: 4 << 20}
	}
	return Cost{Page: 4 << 10, Gap: 4 << 10, ReadAhead: 128 << 10}
}
