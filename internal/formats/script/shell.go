package script

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// shell gathers the commands of one file's shell code.
type shell struct {
	file      string
	targets   []string
	variables makefile.Variables
	lines     []Line
	// start is the folder that each line starts in: a cd is followed no further, since it may be conditional.
	start, dir string
	// first is the file's line at which the code starts, and end the code's last line that has been gathered.
	first int
	end   uint
	piped map[*syntax.Stmt]bool
}

func newShell(file string) *shell {
	return &shell{
		file: file, start: startDir(file), variables: makefile.Variables{"PWD": "."}, piped: map[*syntax.Stmt]bool{},
	}
}

// read gathers the commands up to the first syntax error, as a shell would run them.
func (s *shell) read(code string, line int) {
	s.first, s.end = line, 0
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(strings.ToValidUTF8(code, Unknown))) {
		if err == nil {
			s.statement(statement)
		}
	}
}

func (s *shell) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		s.statement(node)
		return false
	case *syntax.Assign:
		s.assign(node)
	case *syntax.BinaryCmd:
		s.piped[node.Y] = node.Op == syntax.Pipe || node.Op == syntax.PipeAll
	case *syntax.WordIter:
		s.add(node, Command{Words: append([]string{"for"}, s.words(node.Items...)...)})
	}
	return true
}

func (s *shell) statement(statement *syntax.Stmt) {
	command := Command{Piped: s.piped[statement]}
	switch node := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		s.extendLine(node)
		syntax.Walk(node, s.visit)
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.Subshell:
		// A cd in a subshell or a substitution ends with it.
		s.extendLine(node)
		dir := s.dir
		syntax.Walk(node, s.visit)
		s.dir = dir
	default:
		syntax.Walk(node, s.visit)
	}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		command.Words = s.words(call.Args...)
	}
	for _, redirect := range statement.Redirs {
		switch file := strings.Join(s.words(redirect.Word), " "); {
		case redirect.N != nil && redirect.N.Value != "1":
		case redirect.Op == syntax.RdrIn:
			command.Input = file
		case strings.Contains(redirect.Op.String(), ">") && redirect.Op != syntax.DplOut:
			command.Output = file
		}
	}
	if len(command.Words) > 0 || command.Output != "" {
		s.add(statement, command)
	}
}

// extendLine puts a node on the current logical line, or starts the next with it.
func (s *shell) extendLine(node syntax.Node) {
	if node.Pos().Line() > s.end {
		s.lines, s.dir = append(s.lines, nil), s.start
	}
	s.end = max(s.end, node.End().Line())
}

func (s *shell) add(node syntax.Node, command Command) {
	s.extendLine(node)
	command.Position = model.Position{File: s.file, Line: s.first + int(node.Pos().Line()) - 1}
	command.Targets, command.Dir = s.targets, s.dir
	last := &s.lines[len(s.lines)-1]
	*last = append(*last, command)

	words := command.Words
	if len(words) == 2 && words[0] == "cd" {
		to := words[1]
		s.dir = command.Path(to)
		if to == "-" || strings.Contains(to, Unknown) || path.IsAbs(to) && !strings.HasPrefix(to, root) {
			s.dir = s.start
		}
	}
	if code, ok := inlineCode(words); ok {
		inner := newShell(s.file)
		inner.targets, inner.start = s.targets, s.dir
		inner.read(code, command.Position.Line)
		*last = append(*last, slices.Concat(inner.lines...)...)
	}
}

// inlineCode returns what a command has another shell run, as `docker run image sh -ec CODE` does.
func inlineCode(words []string) (string, bool) {
	at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "sh" || path.Base(word) == "bash" })
	if at < 0 || at+2 >= len(words) || words[at+1][0] != '-' || !strings.HasSuffix(words[at+1], "c") {
		return "", false
	}
	return words[at+2], true
}

// EachHereDocument visits the text of each here-document as it is written, with its first line, up to the first syntax error.
func EachHereDocument(code []byte, visit func(line int, text []byte)) {
	code = bytes.ToValidUTF8(code, []byte(Unknown))
	for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(code)) {
		if err != nil {
			return
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			if redirect, ok := node.(*syntax.Redirect); ok && redirect.Hdoc != nil {
				// The parser's end lies on the closing word's line.
				text := code[redirect.Hdoc.Pos().Offset():redirect.Hdoc.End().Offset()]
				visit(int(redirect.Hdoc.Pos().Line()), text[:bytes.LastIndexByte(text, '\n')+1])
			}
			return true
		})
	}
}
