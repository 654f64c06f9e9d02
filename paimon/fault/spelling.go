package fault

// OneByteOff reports whether one damaged byte would turn a into b.
func OneByteOff(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	different := 0
	for i := range len(a) {
		if a[i] != b[i] {
			different++
		}
	}
	return different == 1
}
