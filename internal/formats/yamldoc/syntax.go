package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

// readAhead is more than the parser reads past a fault.
const readAhead = 2048

// syntaxError reports the parser's error on the text that it had read.
func syntaxError(file string, read []byte, err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	// For these the parser names the line before the enclosing block, or none.
	if line == 0 || strings.HasPrefix(message, "did not find expected") {
		line = faultyLine(read, err, line+1)
	}
	if strings.Contains(message, "cannot start any token") && startsWithTab(read, line) {
		message = "a tab indents this line, where only spaces may"
	}
	return inputError(file, line, fmt.Errorf("invalid YAML: %s", message))
}

// faultyLine returns the first line with which the text gives the error, if that is near its end.
func faultyLine(text []byte, err error, otherwise int) int {
	from := max(len(text)-readAhead, 0)
	var ends []int
	end := from
	for line := range bytes.Lines(text[from:]) {
		end += len(line)
		ends = append(ends, end)
	}
	found := sort.Search(len(ends), func(i int) bool {
		_, found := decodeAll(bytes.NewReader(text[:ends[i]]))
		return found != nil && found.Error() == err.Error()
	})
	if found == len(ends) || found == 0 && from > 0 {
		return otherwise
	}
	return bytes.Count(text[:from], []byte("\n")) + found + 1
}

func startsWithTab(text []byte, line int) bool {
	lines := bytes.SplitN(text, []byte("\n"), line+1)
	return len(lines) >= line && bytes.HasPrefix(bytes.TrimLeft(lines[line-1], " "), []byte("\t"))
}
