// Package jsonclip drops long strings from a stream of JSON. Go's decoders
// hold a whole string in memory even to skip it.
package jsonclip

import (
	"bytes"
	"io"
)

const chunkSize = 64 << 10

// NewReader returns source with null in place of every string that takes more
// than limit bytes as written. It does not check the syntax: the decoder does.
func NewReader(source io.Reader, limit int) io.Reader {
	return &reader{source: source, limit: limit, chunk: make([]byte, chunkSize)}
}

type reader struct {
	source io.Reader
	limit  int
	chunk  []byte
	err    error
	ready  bytes.Buffer

	inString, escaped bool
	// held is the open string, until it is closed or passes the limit.
	held    []byte
	clipped bool
}

func (r *reader) Read(into []byte) (int, error) {
	for r.ready.Len() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.source.Read(r.chunk)
		for rest := r.chunk[:n]; len(rest) > 0; {
			if r.inString {
				rest = r.readString(rest)
			} else {
				rest = r.readStructure(rest)
			}
		}
	}
	return r.ready.Read(into)
}

func (r *reader) readStructure(data []byte) (rest []byte) {
	structure, rest, opens := bytes.Cut(data, []byte{'"'})
	r.ready.Write(structure)
	r.inString, r.held, r.clipped = opens, r.held[:0], false
	return rest
}

func (r *reader) readString(data []byte) (rest []byte) {
	end := r.closingQuote(data)
	r.clipped = r.clipped || len(r.held)+end > r.limit
	if !r.clipped {
		r.held = append(r.held, data[:end]...)
	}
	if end == len(data) {
		return nil
	}
	r.inString = false
	if r.clipped {
		r.ready.WriteString("null")
	} else {
		r.ready.WriteByte('"')
		r.ready.Write(r.held)
		r.ready.WriteByte('"')
	}
	return data[end+1:]
}

// closingQuote returns the index at which the open string ends, or len(data).
func (r *reader) closingQuote(data []byte) int {
	at := 0
	if r.escaped {
		at = 1
	}
	for at < len(data) && data[at] != '"' {
		if data[at] == '\\' {
			at++
		}
		at++
	}
	r.escaped = at > len(data)
	return min(at, len(data))
}
