package model

// Silence is a marker that drops the findings with one code at a statement.
type Silence struct {
	Code   string
	Reason string
	Marker Position
	// FromLine and ToLine span the statement, in the marker's file.
	FromLine, ToLine int
}

// Covers reports whether the silence drops a finding. One about a whole file is covered from anywhere in it.
func (s Silence) Covers(finding Finding) bool {
	at := finding.Position
	return s.Code == finding.Code.ID && s.Marker.File == at.File &&
		(at.Line == 0 || s.FromLine <= at.Line && at.Line <= s.ToLine)
}
