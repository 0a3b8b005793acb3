package kubeapi

// Truth is a three-valued boolean. With No
// below Maybe and Yes above, && is min, || is max and ! is the negative.
type Truth int

// The truths.
const (
	No Truth = iota - 1
	Maybe
	Yes
)

// TruthOf converts a boolean.
func TruthOf(value bool) Truth {
	if value {
		return Yes
	}
	return No
}
