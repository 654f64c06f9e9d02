package fault

import (
	"fmt"
	"strings"
)

// Some joins names for a message that says what would be right. Of a long list it shows the first and the last.
func Some(names []string) string {
	const shown = 10
	if len(names) <= 2*shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, (%d more), %s",
		strings.Join(names[:shown], ", "), len(names)-2*shown, strings.Join(names[len(names)-shown:], ", "))
}
