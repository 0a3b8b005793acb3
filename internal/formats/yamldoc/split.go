package yamldoc

import (
	"bytes"
	"iter"
)

// Split cuts text that need not be valid YAML into documents, and yields each with the number of its first line.
// As in Helm, any line that starts with --- begins a document, which takes the rest of that line.
func Split(text []byte) iter.Seq2[int, []byte] {
	const marker = "---"
	return func(yield func(int, []byte) bool) {
		line := 1
		for document := range bytes.SplitAfterSeq(bytes.TrimPrefix(text, []byte(marker)), []byte("\n"+marker)) {
			if bytes.HasSuffix(document, []byte("\n"+marker)) {
				document = document[:len(document)-len(marker)]
			}
			if !yield(line, document) {
				return
			}
			line += bytes.Count(document, []byte("\n"))
		}
	}
}
