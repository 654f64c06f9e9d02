package jieba

import "testing"

// The values are glibc's. Most are frequencies whose math.Log differs from them.
func TestLogarithmRoundsAsC(t *testing.T) {
	for n, want := range map[int]float64{
		1:        0.0,
		2:        0.6931471805599453,
		176:      5.170483995038151,
		343:      5.8377304471659395,
		1080:     6.984716320118266,
		2009:     7.605392364814935,
		2111:     7.65491704784832,
		8348:     9.029777268197092,
		76462:    11.244549164376261,
		60101964: 17.911553077840047,
	} {
		if got := logarithm(n); got != want {
			t.Errorf("logarithm(%d) = %v, want %v", n, got, want)
		}
	}
}
