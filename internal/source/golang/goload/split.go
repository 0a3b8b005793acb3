package goload

import (
	"go/token"
	"slices"
	"strings"
)

// mention is an identifier in a declaration's text. Its qualifier is the
// identifier before the dot, "." after any other operand, and empty with no dot.
type mention struct{ qualifier, name string }

// splitter cuts a file into its top-level declarations without parsing it. It
// runs some ten times faster than go/parser, and allocates next to nothing.
type splitter struct {
	file *File
	text string
	at   int
	// depth counts the open brackets of every shape.
	depth, squareDepth int
	// ended is set when a semicolon, written or implied, came before the next token.
	ended bool
	// last is the last byte of the previous token, and lastEnd the offset after it.
	last    byte
	lastEnd int
	// operand is the previous identifier, while nothing but a dot follows it.
	operand string
	current *Decl
	// naming is set while identifiers are names that the declaration declares.
	naming bool
	// seen holds the declaration in which each mention was last recorded; it is nil when none are wanted.
	seen map[mention]*Decl
	// targets holds the statement's names so far, which are written if an assignment or a send follows.
	targets []string
	// addressing is set after an & operator.
	addressing bool
}

// dereference stands among the written names for *p.
const dereference = "*"

func split(file *File, withMentions bool) {
	s := splitter{file: file, text: file.Text, ended: true}
	if withMentions {
		s.seen = make(map[mention]*Decl, len(file.Text)/64)
	}
	for s.at < len(s.text) {
		s.step()
	}
	s.finish()
}

func (s *splitter) step() {
	switch c := s.text[s.at]; {
	case c == ' ' || c == '\t' || c == '\r':
		s.at++
	case c == '\n':
		s.endLine()
		s.at++
	case isWordByte(c):
		s.word()
	case c == '/' && strings.HasPrefix(s.text[s.at:], "//"):
		s.skipTo("\n", 0)
	case c == '/' && strings.HasPrefix(s.text[s.at:], "/*"):
		start := s.at
		s.at += len("/*")
		if s.skipTo("*/", len("*/")); strings.Contains(s.text[start:s.at], "\n") {
			s.endLine()
		}
	default:
		s.punctuation(c)
	}
}

// endLine applies Go's rule for implied semicolons.
func (s *splitter) endLine() {
	endsNumber := s.last == '.' && s.operand != "" && s.operand[0] <= '9'
	s.ended = s.ended || isWordByte(s.last) || endsNumber || strings.IndexByte(")]}\"'`", s.last) >= 0
}

func (s *splitter) skipTo(end string, past int) {
	if i := strings.Index(s.text[s.at:], end); i >= 0 {
		s.at += i + past
	} else {
		s.at = len(s.text)
	}
}

func (s *splitter) punctuation(c byte) {
	s.at++
	if s.seen != nil && s.current != nil {
		s.noteWrites(c)
	}
	opensGroup := c == '(' && s.depth == 0 && s.naming && len(s.current.Names) == 0
	if c == '{' && s.depth == 0 && s.current != nil && s.current.Keyword == token.FUNC {
		// Braces of a result's type come before the body's.
		if s.current.bodyStart = s.at - 1; s.seen == nil {
			s.skipBlock()
		}
	}
	switch c {
	case '`':
		s.skipTo("`", 1)
	case '"', '\'':
		s.skipQuoted(c)
	case '(', '{':
		s.depth++
	case ')', '}':
		s.depth--
	case '[':
		s.depth, s.squareDepth = s.depth+1, s.squareDepth+1
	case ']':
		s.depth, s.squareDepth = s.depth-1, s.squareDepth-1
	}
	if opensGroup {
		s.current.grouped = true
	}
	if c != '.' || s.last == '.' {
		s.operand = ""
	}
	s.naming = opensGroup || s.naming && c == ','
	if s.ended = c == ';'; !s.ended {
		s.last, s.lastEnd = c, s.at
	}
}

// skipBlock moves from an opening brace to the one that closes it.
func (s *splitter) skipBlock() {
	for depth := 0; s.at < len(s.text); {
		c := s.text[s.at]
		if c == '}' && depth == 0 {
			return
		}
		switch s.at++; {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == '`':
			s.skipTo("`", 1)
		case c == '"' || c == '\'':
			s.skipQuoted(c)
		case c == '/' && strings.HasPrefix(s.text[s.at:], "/"):
			s.skipTo("\n", 0)
		case c == '/' && strings.HasPrefix(s.text[s.at:], "*"):
			s.at++
			s.skipTo("*/", len("*/"))
		}
	}
}

// noteWrites records, from one operator, the names that the declaration may write or construct.
func (s *splitter) noteWrites(c byte) {
	if s.ended {
		s.targets, s.addressing = s.targets[:0], false
	}
	rest := s.text[s.at:]
	afterOperand := !s.ended && (isWordByte(s.last) && !token.IsKeyword(s.operand) || s.last == ')')
	switch {
	case c == '=' && !strings.HasPrefix(rest, "=") && strings.IndexByte("=!<>:", s.text[s.at-2]) < 0,
		c == '<' && strings.HasPrefix(rest, "-") && (afterOperand || s.last == ']'):
		s.current.written = appendNew(s.current.written, s.targets...)
		s.targets = s.targets[:0]
	case c == '*' && !afterOperand && (s.ended || s.last != ']'):
		s.targets = append(s.targets, dereference)
	case c == '&':
		s.addressing = !strings.HasPrefix(rest, "&") && s.last != '&'
	case c == ',' && s.squareDepth == 0:
		s.addressing = false
	case (c == ':' && !strings.HasPrefix(rest, "=") || c == '{' || c == '[') && s.operand != "":
		s.current.constructed = appendNew(s.current.constructed, s.operand)
		s.addressing = s.addressing && c == '['
	}
}

func appendNew(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func (s *splitter) skipQuoted(quote byte) {
	for s.at < len(s.text) && s.text[s.at] != quote && s.text[s.at] != '\n' {
		if s.text[s.at] == '\\' {
			s.at++
		}
		s.at++
	}
	s.at = min(s.at+1, len(s.text))
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}

func (s *splitter) word() {
	start := s.at
	for s.at < len(s.text) && isWordByte(s.text[s.at]) {
		s.at++
	}
	word := s.text[start:s.at]
	switch {
	case s.depth == 0 && s.ended && s.begin(token.Lookup(word), start):
	case s.current == nil || s.heading(word):
	case s.naming && (!isWordByte(s.last) || len(s.current.Names) == 0),
		s.ended && s.depth == 1 && s.current.grouped:
		s.current.Names = append(s.current.Names, word)
		s.naming = true
	default:
		s.naming = false
		s.record(word)
	}
	s.operand, s.last, s.lastEnd, s.ended = word, word[len(word)-1], s.at, false
}

func (s *splitter) record(word string) {
	if s.seen == nil || word[0] <= '9' {
		return
	}
	if s.ended {
		s.targets, s.addressing = s.targets[:0], false
	}
	if s.targets = append(s.targets, word); s.addressing {
		s.current.written = appendNew(s.current.written, word)
	}
	found := mention{name: word}
	if s.last == '.' && !strings.HasSuffix(s.text[:s.lastEnd], "...") {
		if found.qualifier = s.operand; s.operand == "" {
			found.qualifier = "."
		}
	}
	if s.seen[found] != s.current {
		s.seen[found] = s.current
		s.current.mentions = append(s.current.mentions, found)
	}
}

func (s *splitter) begin(keyword token.Token, start int) bool {
	if keyword != token.FUNC && keyword != token.TYPE && keyword != token.VAR && keyword != token.CONST {
		return false
	}
	s.finish()
	s.current = &Decl{File: s.file, Keyword: keyword, commentStart: s.lastEnd, start: start}
	s.naming = keyword != token.FUNC
	return true
}

// heading reads a function's receiver type and name, and reports whether the word is the name.
func (s *splitter) heading(word string) bool {
	switch {
	case s.current.Keyword != token.FUNC || len(s.current.Names) > 0:
	case s.depth == 0:
		s.current.Names = []string{word}
		return true
	case s.squareDepth == 0:
		s.current.Receiver = word
	}
	return false
}

func (s *splitter) finish() {
	if s.current != nil {
		s.current.end = s.lastEnd
		if s.last != '}' {
			s.current.bodyStart = 0
		}
		if s.current.Keyword == token.FUNC && len(s.current.Names) == 0 {
			s.current.Names = []string{"_"}
		}
		s.file.Decls = append(s.file.Decls, s.current)
	}
}
