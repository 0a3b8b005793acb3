package explore

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

const (
	// MaxRuns is the most times that one template is run.
	MaxRuns = 2000
	// maxRepairs ends the tries at an arm that may be impossible to reach.
	maxRepairs = 32
	// maxWork bounds the bytes that a search for access, which every check waits for, reads and prints in one template.
	maxWork = 12 << 20
)

// search walks the worlds of one template, breadth first.
type search struct {
	library  *library
	part     chart.Part
	template chart.Template
	queue    []attempt
	// followed holds leads, queued holds attempts, and ran holds worlds.
	followed, queued, ran map[string]bool
	reached               map[arm]bool
	repairs               map[arm]int
	variants              []Variant
	settings              []Setting
	// printed holds the pieces of text that some run of a search for access has printed.
	printed    map[*parse.TextNode]bool
	runs, work int
	err        error
}

// arm is one side of a branch, in one call of its template.
type arm struct {
	site  string
	truth bool
}

// attempt is a world to run, and the arm that it is meant to reach, after those that enclose it.
type attempt struct {
	world world
	route []arm
	// from is the outcome of the run that led here.
	from *outcome
	// isGuess is set for one of several tries at an arm, of which the first that reaches it is enough.
	isGuess bool
}

func (a attempt) goal() arm {
	if len(a.route) == 0 {
		return arm{}
	}
	return a.route[len(a.route)-1]
}

func newSearch(library *library, part chart.Part, template chart.Template) *search {
	return &search{
		library: library, part: part, template: template,
		followed: map[string]bool{}, queued: map[string]bool{}, ran: map[string]bool{},
		reached: map[arm]bool{{}: true}, repairs: map[arm]int{}, printed: map[*parse.TextNode]bool{},
	}
}

// start runs the template on the part's own values, which it may change.
func (s *search) start() { s.try(attempt{world: switchedOn(s.part)}, s.part.Context) }

func (s *search) finish() error {
	for ; len(s.queue) > 0 && s.err == nil; s.queue = s.queue[1:] {
		next := s.queue[0]
		if (next.isGuess || s.ran[next.world.key()]) && s.reached[next.goal()] {
			continue
		}
		if s.runs == MaxRuns {
			return fmt.Errorf("it has more ways to render than the limit of %d", MaxRuns)
		}
		if s.library.forAccess && s.work > maxWork {
			return errors.New("it is too long to try every way to render it")
		}
		s.try(next, deepCopy(s.part.Context, map[tableID]chart.Values{}).(chart.Values))
	}
	return s.err
}

func (s *search) try(a attempt, context chart.Values) {
	s.runs++
	s.ran[a.world.key()] = true
	context = maps.Clone(context)
	context["Template"] = chart.Values{"Name": s.template.Name, "BasePath": s.basePath()}
	r := newRun(s, a.world, context)
	file := s.template.File
	file.Text = chart.SeparateDocuments(r.file(s.library.trees[s.template.Name], context))
	s.work += len(s.template.Text) + len(file.Text) + r.steps
	if r.exhausted() {
		s.err = errors.New("it loops or includes itself without end")
	}
	if s.library.forAccess {
		s.record(r, file.Text, a)
	} else if s.template.Manifest && strings.TrimSpace(file.Text) != "" {
		s.variants = append(s.variants, newVariant(file, a.world))
	}
	if !s.reached[a.goal()] {
		s.repair(a, r.missed)
	}
}

// repair tries again where turning one condition has turned an enclosing one away.
func (s *search) repair(failed attempt, missed map[arm][]world) {
	for _, step := range failed.route {
		for _, way := range missed[step] {
			if s.repairs[failed.goal()] < maxRepairs && s.enqueue(attempt{failed.world.with(way), failed.route, failed.from, failed.isGuess}) {
				s.repairs[failed.goal()]++
			}
		}
	}
}

func (s *search) basePath() string {
	root, _, _ := strings.Cut(s.template.Name, "/")
	return path.Join(strings.Join(append([]string{root}, s.part.Keys...), "/charts/"), "templates")
}

// follow queues the worlds that a lead opens from the current one. A lead is
// followed once for each header that precedes it, not once for each world,
// which keeps the search linear in the conditions that are independent.
func (s *search) follow(from *run, l *lead, header string) {
	ways := l.ways
	if l.path != "" && s.library.forAccess {
		ways = s.library.kindsFor(l)
	} else if l.path != "" {
		ways = s.library.alternatives(l.path)
	}
	for _, way := range ways {
		if step := l.site + "\x00" + header + "\x00" + way.key(); !s.followed[step] {
			s.followed[step] = true
			s.enqueue(attempt{from.world.with(way), l.route, from.outcome, slices.ContainsFunc(way, func(a assumption) bool { return a.guessed })})
		}
	}
}

func (s *search) enqueue(a attempt) (isNew bool) {
	key := fmt.Sprint(a.goal(), a.world.key())
	if s.queued[key] || s.library.forAccess && !a.world.isSettable() {
		return false
	}
	s.queued[key] = true
	s.queue = append(s.queue, a)
	return true
}

// deepCopy keeps what a template sets in one world out of the others.
func deepCopy(data any, copies map[tableID]chart.Values) any {
	if list, ok := data.([]any); ok {
		copied := make([]any, len(list))
		for i, item := range list {
			copied[i] = deepCopy(item, copies)
		}
		return copied
	}
	table, ok := asTable(data)
	if !ok {
		return data
	}
	if copied, done := copies[idOf(table)]; done {
		return copied
	}
	copied := make(chart.Values, len(table))
	copies[idOf(table)] = copied
	for key, item := range table {
		copied[key] = deepCopy(item, copies)
	}
	return copied
}
