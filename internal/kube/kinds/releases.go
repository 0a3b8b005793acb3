package kinds

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var releaseNumber = regexp.MustCompile(`\d+(?:\.\d+)+(?:-(?:alpha|beta|rc)[.-]?\d*)?`)

// newestCopies keeps, of the paths that differ by their release's number alone, the highest. The newest comes first.
func newestCopies(released []string) []string {
	newest := map[string]string{}
	for _, name := range released {
		series := releaseNumber.ReplaceAllString(name, "")
		if slices.Compare(releaseOf(name), releaseOf(newest[series])) >= 0 {
			newest[series] = name
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b string) int {
		return cmp.Or(slices.Compare(releaseOf(b), releaseOf(a)), cmp.Compare(a, b))
	})
}

// releaseOf returns the parts of the first release number in a path, such as 1.2, or none.
func releaseOf(name string) (parts []int) {
	number, _, _ := strings.Cut(releaseNumber.FindString(name), "-")
	for _, digits := range strings.FieldsFunc(number, unicode.IsPunct) {
		part, _ := strconv.Atoi(digits) // Too many digits give the largest number.
		parts = append(parts, part)
	}
	return parts
}
