package explore

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Access is what can change the roles and bindings of a chart. Each list has the plainest settings first.
type Access struct {
	// Grants change a role or a binding, other than by taking rules away.
	Grants []Setting
	// Others add an object of another kind.
	Others []Setting
	// Refinements only take rules away, or change the command, arguments or environment of a container.
	Refinements []Setting
	// Failures are the templates that were not explored to the end.
	Failures []*model.InputError
}

// Settings explores the templates of the top chart for the values that change its roles and bindings. Unlike [Chart]
// it assumes only what can be handed to Helm, which then has the last word on what a setting renders.
func Settings(parts []chart.Part, withRefinements bool) Access {
	library, _ := newLibrary(parts, nil) // Helm reports a template that does not parse.
	library.header, library.forAccess = accessHeader, true
	library.withRefinements = withRefinements
	searches, failures := library.explore(parts[:1])
	access, seen := Access{Failures: failures}, map[string]bool{"": true}
	gather := func(effect effect) (settings []Setting) {
		for _, s := range searches {
			for _, found := range s.settings {
				if text := found.String(); found.effect == effect && !seen[text] {
					seen[text], settings = true, append(settings, found)
				}
			}
		}
		slices.SortStableFunc(settings, func(a, b Setting) int { return len(a.words) - len(b.words) })
		return settings
	}
	access.Grants = gather(changesGrants)
	// A setting that adds a workload is a refinement too, since the workload may run other code.
	isListed := maps.Clone(seen)
	access.Others = gather(addsObject)
	if seen = isListed; withRefinements {
		access.Refinements = gather(refines)
	}
	return access
}

// effect is what a setting changes in the output of a template.
type effect uint8

const (
	changesGrants effect = iota
	addsObject
	refines
)

var (
	accessHeader = regexp.MustCompile(`\bkind"?\s*:|\b(?:rules|subjects|aggregationRule)"?\s*:|aggregate-to-`)
	accessKind   = regexp.MustCompile(`(?m)^[\s"-]*kind"?\s*:[\s"']*(?:(?:Cluster)?Role|ClusterServiceVersion)`)
	kindKey      = regexp.MustCompile(`\bkind"?\s*:`)
	// usersOwn matches a line that holds nothing but what the user would write, such as extra rules.
	usersOwn = regexp.MustCompile(`^[\s-]*(?:` + anything + `\S*\s*)?$`)
)

// section follows the output of a search for access: whether a role or a binding is being written, and past its metadata.
type section struct {
	isAccess, inMetadata bool
	// settingsColumn is that of the key, such as args, whose value is being written. It is 0 outside of such a value.
	settingsColumn int
}

// settingsKey matches a key that holds the settings of a container.
var settingsKey = regexp.MustCompile(`(?m)^( +(?:- +)?)(?:args|command|env|envFrom):`)

// listSettingsLines returns the lines of text that hold the settings of containers.
func listSettingsLines(text string) (lines []string) {
	var current section
	for line := range strings.Lines(text) {
		if current = current.after([]byte(line)); current.settingsColumn > 0 && strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// findSettingsColumn returns the value of settingsColumn after line.
func (s section) findSettingsColumn(line []byte) int {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	isBlank := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
	if s.settingsColumn > 0 && (isBlank || indent > s.settingsColumn || indent == s.settingsColumn && content[0] == '-') {
		return s.settingsColumn
	}
	if !bytes.Contains(line, []byte("args:")) && !bytes.Contains(line, []byte("command:")) && !bytes.Contains(line, []byte("env")) {
		return 0
	}
	if match := settingsKey.FindSubmatch(line); match != nil {
		return len(match[1])
	}
	return 0
}

func (s section) after(line []byte) section {
	switch {
	case bytes.HasPrefix(line, []byte("---")):
		return section{}
	case bytes.HasPrefix(line, []byte("kind:")):
		return section{isAccess: accessKind.Match(line) || bytes.HasSuffix(bytes.TrimSpace(line), []byte("List"))}
	case len(line) > 0 && line[0] >= 'a' && line[0] <= 'z':
		s.inMetadata = bytes.HasPrefix(line, []byte("metadata:"))
	}
	s.settingsColumn = s.findSettingsColumn(line)
	return s
}

// worthFollowing reports whether a lead of what is about to be printed changes more than a name or the user's own text.
func (o *output) worthFollowing(l *lead, printed value) bool {
	line := o.text[o.lineStart:]
	if bytes.HasPrefix(line, []byte("kind:")) {
		return true
	}
	if _, isBoolean := l.data.(bool); isBoolean && l.path != "" && o.isInSettings() {
		return true
	}
	text := fmt.Sprint(printed.data)
	isWord := text != "" && !strings.Contains(text, "\n") && len(bytes.TrimSpace(line)) > 0
	return l.path == "" && (!isWord || kindKey.Match(line))
}

// isInSettings reports whether the settings of a container are being written, and matter to the search.
func (o *output) isInSettings() bool {
	return o.withRefinements && o.section.after(o.text[o.lineStart:]).settingsColumn > 0
}

// kindsFor lists what else a value may be that is printed as a kind, as the start of one, or as a boolean setting.
func (l *library) kindsFor(printed *lead) []world {
	if value, isBoolean := printed.data.(bool); isBoolean {
		return []world{{setValue(printed.path, !value)}}
	}
	ways := slices.DeleteFunc(l.alternatives(printed.path), func(way world) bool { return isPlaceholder(way[0].data) })
	switch text, _ := printed.data.(string); text {
	case "", "Role", "RoleBinding":
		ways = append(ways, world{setValue(printed.path, "Cluster"+text)})
	case "Cluster", "ClusterRole", "ClusterRoleBinding":
		ways = append(ways, world{setValue(printed.path, strings.TrimPrefix(text, "Cluster"))})
	}
	return ways
}

// outcome is what one run printed, and from which pieces of text.
type outcome struct {
	text   string
	pieces map[*parse.TextNode]bool
}

// record keeps the setting of a run that shows more than the run which led to it.
func (s *search) record(r *run, text string, a attempt) {
	from, known := a.from, len(s.printed)
	r.outcome.text = text
	maps.Copy(s.printed, r.outcome.pieces)
	if from == nil || a.isGuess && !s.reached[a.goal()] && len(s.printed) == known {
		return
	}
	added := len(kindKey.FindAllStringIndex(text, -1)) - len(kindKey.FindAllStringIndex(from.text, -1))
	grants := accessKind.MatchString(text) || accessKind.MatchString(from.text)
	addSetting := func(effect effect) {
		setting := r.setting()
		setting.effect = effect
		s.settings = append(s.settings, setting)
	}
	switch {
	case grants && (added != 0 || !r.outcome.isWithin(from)):
		addSetting(changesGrants)
		return
	case added > 0:
		addSetting(addsObject)
	}
	removesRules := grants && len(text) < len(from.text)
	if s.library.withRefinements && (removesRules || !slices.Equal(listSettingsLines(text), listSettingsLines(from.text))) {
		addSetting(refines)
	}
}

// isWithin reports whether a run printed nothing that another did not, but for the user's own lines.
func (o *outcome) isWithin(other *outcome) bool {
	for piece := range o.pieces {
		if !other.pieces[piece] && len(bytes.TrimSpace(piece.Text)) > 0 {
			return false
		}
	}
	rest := strings.Split(other.text, "\n")
	for line := range strings.SplitSeq(o.text, "\n") {
		if len(rest) > 0 && rest[0] == line {
			rest = rest[1:]
		} else if !usersOwn.MatchString(line) {
			at := slices.Index(rest, line)
			if at < 0 {
				return false
			}
			rest = rest[at+1:]
		}
	}
	return true
}

// isSettable reports whether every assumption is about a value or an API.
func (w world) isSettable() bool {
	return !slices.ContainsFunc(w, func(a assumption) bool {
		return !strings.HasPrefix(a.subject, valuesRoot+".") && !strings.HasPrefix(a.subject, apiRoot)
	})
}
