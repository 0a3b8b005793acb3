package proggen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// siteComment is followed by the owners that reach the line.
const siteComment = "// refers to "

var (
	carryLine = regexp.MustCompile(`(\S+) := carry\[(.*)\]\((\w+)\)`)
	word      = regexp.MustCompile(`\w+`)
)

// instance is one use of a piece.
type instance struct {
	*generator
	piece  *piece
	in     bindings
	out    value
	number int
	// words holds the text of each placeholder, once it has been chosen.
	words map[string]string
}

// emit returns a piece's statements with those that follow, and adds its declarations to the program.
// A piece that gives no value has the zero sort, and one that nothing follows has no continuation.
func (g *generator) emit(p *piece, in bindings, out sort, next continuation) string {
	if p.name != "" {
		g.program.Pieces = append(g.program.Pieces, p.id())
	}
	g.names++
	i := &instance{generator: g, piece: p, in: in, number: g.names, words: map[string]string{}}
	i.out = value{name: fmt.Sprint(out.stage, i.number), sort: out}
	for _, input := range in {
		i.out.owners = append(i.out.owners, input.owners...)
	}
	if strings.Contains(out.goType, "$") {
		i.out.sort.goType, i.out.sort.decoy = i.fill(out.goType), i.fill(out.decoy)
	}
	body, top, library, file := i.fill(p.body), i.fill(p.top), i.fill(p.library), i.fill(p.file)
	g.program.dependency = lines(i.fill(p.dependency), g.program.dependency)
	g.program.second = lines(i.fill(p.second), g.program.second)
	slices.Sort(i.out.owners)
	site := siteComment + strings.Join(i.out.owners, " ")
	body, top = g.expandCarries(body), g.expandCarries(top)

	visible, rest := slices.Clone(g.values), ""
	if out.stage != "" {
		g.values = append(g.values, i.out)
	}
	if next != nil {
		rest = next(i.out)
	}
	params, args := []string{"ctx context.Context", "c client.Client"}, []string{"ctx", "c"}
	if p.wraps() {
		used := word.FindAllString(rest, -1)
		for _, v := range visible {
			if slices.Contains(used, v.name) {
				params, args = append(params, v.name+" "+v.sort.goType), append(args, v.name)
			}
		}
	} else {
		body = lines(body, "$rest")
	}
	finish := strings.NewReplacer(
		"$rest", rest, "$params", strings.Join(params, ", "), "$args", strings.Join(args, ", "), "// site", site,
	).Replace
	g.program.top = lines(finish(top), g.program.top)
	g.program.library = lines(library, g.program.library)
	if file != "" {
		g.program.embedded += fmt.Sprintf("-- %s --\n%s", i.fill("$File"), file)
	}
	return strings.TrimSpace(finish(body))
}

func (g *generator) expandCarries(text string) string {
	return carryLine.ReplaceAllStringFunc(text, func(line string) string {
		match := carryLine.FindStringSubmatch(line)
		name, goType, source := match[1], match[2], match[3]
		s := sort{stage: "handle", goType: goType, decoy: "*new(" + goType + ")"}
		if strings.HasPrefix(goType, "*") || strings.HasPrefix(goType, "chan ") {
			s.traits = "comparable"
		}
		return g.alias(value{name: source, sort: s}, func(v value) string { return name + " := " + v.name })
	})
}

func (i *instance) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		if _, chosen := i.words[name]; !chosen {
			i.choose(name)
		}
		return i.words[name]
	})
}

func (i *instance) choose(name string) {
	switch name {
	case "$Kind", "$Owner", "$APIVersion", "$Package":
		kind := i.newOwner(i.piece.stage == kindStage)
		i.words["$Kind"], i.words["$Owner"] = kind.name, kind.pkg+"."+kind.name
		i.words["$APIVersion"], i.words["$Package"] = kind.apiVersion, kind.pkg
		i.out.owners = append(i.out.owners, kind.name)
	case "$Dependent", "$DependentKind", "$DependentList", "$DependentResource", "$DependentGetter":
		kind := oneOf(i.generator, dependents)
		i.words["$DependentKind"], i.words["$DependentResource"] = kind, strings.ToLower(kind)+"s"
		i.words["$DependentGetter"] = kind + "s"
		i.words["$Dependent"], i.words["$DependentList"] = "corev1."+kind, "corev1."+kind+"List"
	default:
		i.words[name] = i.text(name)
	}
}

func (i *instance) text(name string) string {
	switch name {
	case "$rest", "$params", "$args":
		return name
	case "$out":
		return i.out.name
	case "$T":
		return i.out.sort.goType
	case "$decoy":
		return i.fill(i.out.sort.decoy)
	case "$DecoyKind":
		return oneOf(i.generator, decoys)
	case "$Program":
		return i.program.Name
	case "$BoolFlag", "$StringFlag", "$BoolVariable", "$StringVariable":
		return i.declareSetting(name)
	case "$BoolDefault":
		return oneOf(i.generator, booleanValues)
	case "$StringDefault":
		return oneOf(i.generator, stringValues)
	case "$RuleVerb":
		return oneOf(i.generator, ruleVerbs)
	case "$RuleResource":
		return oneOf(i.generator, ruleResources)
	case "$TreeVersion":
		return treeGroup + "/v1"
	case "$Name":
		return map[string]string{"new": "fresh", "existing": "existing"}[i.state]
	case "$File":
		return fmt.Sprintf("%s_%d.yaml", i.program.Name, i.number)
	case "$maybe":
		// Joins must be independent of each other, or some owner would arrive in no run.
		condition := i.random.IntN(conditions)
		if i.piece.stage == joinStage {
			condition = i.joins % conditions
			i.joins++
		}
		return fmt.Sprintf(`os.Getenv("CONDITION_%d") == "true"`, condition)
	}
	if input, bound := i.in[name[1:]]; bound {
		return input.name
	}
	if slices.Contains(placeholder.FindAllString(i.piece.top+i.piece.library+i.piece.dependency, -1), name) {
		return fmt.Sprint(name[1:], i.number, i.program.Name)
	}
	return fmt.Sprint(name[1:], i.number)
}
