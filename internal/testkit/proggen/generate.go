package proggen

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// conditions is the number of independent conditions. Each program runs under every combination of them.
const conditions = 4

// The operator has two main packages.
const (
	firstCommand  = "cmd/first"
	secondCommand = "cmd/second"
)

// Program is one generated function with its helpers.
type Program struct {
	// Name starts the names of its files.
	Name string
	// Pieces are what it is made of, as "stage/name".
	Pieces []string

	// Commands are the directories of the main packages that run it.
	Commands []string

	// owners are the kinds that it is meant to write references to.
	owners                       []string
	settings                     []setting
	body, top, library, embedded string
	dependency, second           string
}

// Random returns the programs with the numbers from first on. A program depends only on the seed and its number.
func Random(seed uint64, first, count int) []Program {
	programs := make([]Program, count)
	for i := range programs {
		programs[i] = generate(rand.New(rand.NewPCG(seed, uint64(first+i))), fmt.Sprintf("p%04d", first+i), nil)
	}
	return programs
}

// EachPiece returns a program for each piece whose "stage/name" matches, with no carrier in it but that piece.
func EachPiece(seed uint64, matching *regexp.Regexp) (programs []Program) {
	for i, featured := range pieces {
		if !matching.MatchString(featured.id()) || slices.Contains(settingStages, featured.stage) {
			continue
		}
		var p Program
		for random := rand.New(rand.NewPCG(^seed, uint64(i))); !slices.Contains(p.Pieces, featured.id()); {
			p = generate(random, fmt.Sprintf("e%04d", i), featured)
		}
		programs = append(programs, p)
	}
	return programs
}

// A value is a variable of the program.
type value struct {
	name string
	sort sort
	// owners are the kinds that it can stand for or refer to.
	owners []string
}

// A continuation returns the statements that follow a value's declaration.
type continuation func(value) string

// bindings give a piece its inputs by the names of their placeholders.
type bindings map[string]value

type generator struct {
	random   *rand.Rand
	program  Program
	featured *piece
	// state is the trait "new" or "existing", which says whether the dependent is in the cluster already.
	state string
	// values are those that were handed to a continuation so far.
	values               []value
	names, joins, nested int
}

func generate(random *rand.Rand, name string, featured *piece) Program {
	g := &generator{random: random, program: Program{Name: name}, featured: featured, state: "new"}
	if g.chance(0.4) {
		g.state = "existing"
	}
	g.program.Commands = oneOf(g, [][]string{{firstCommand}, {firstCommand}, {secondCommand}, {firstCommand, secondCommand}})
	ways := oneOf(g, []int{1, 2, 2, 2, 2, 2, 2, 2, 3, 3})
	if g.chance(0.25) {
		g.program.body = g.emit(g.pick(unreachedStage, nil, nil), nil, sort{}, nil)
	}
	var request string
	switch shape := random.Float64(); {
	case shape < 0.5:
		attach := g.pick(attachStage, nil, nil)
		request = g.inputs(attach.inputs, ways, bindings{}, func(in bindings) string { return g.attachAndWrite(attach, in) })
	case shape < 0.63:
		request = g.produce(sortOf(ownedStage), ways, func(owned value) string {
			return g.emit(g.pick(writeStage, nil, isFlat), bindings{"in": owned}, sort{}, nil)
		})
	default:
		last := callStage
		if shape < 0.7 {
			last = requestStage
		}
		p := g.pick(last, nil, nil)
		request = g.inputs(p.inputs, ways, bindings{}, func(in bindings) string { return g.emit(p, in, sort{}, nil) })
	}
	g.program.body = lines(g.program.body, request)
	return g.program
}

// produce writes code that brings a value to next by that many ways.
func (g *generator) produce(s sort, ways int, next continuation) string {
	carried := func(v value) string { return g.carry(v, next) }
	p := g.pick(s.stage, nil, nil)
	// Only a child has one type for all kinds of dependent.
	if ways > 1 && (s.part != ownerPart || !p.takes(ownerPart) || g.chance(0.3)) {
		return g.join(s, ways, carried)
	}
	return g.inputs(p.inputs, ways, bindings{}, func(in bindings) string { return g.emit(p, in, s, carried) })
}

func (g *generator) join(s sort, ways int, next continuation) string {
	second := func(a value) string {
		return g.produce(s, ways-1, func(b value) string {
			return g.emit(g.pick(joinStage, g.traits(s), nil), bindings{"a": a, "b": b}, s, next)
		})
	}
	if s.part == flagPart {
		return g.emit(&piece{body: "$out := $decoy"}, nil, s, second)
	}
	return g.produce(s, 1, second)
}

// inputs produces a piece's inputs. The one that holds the owner comes by that many ways.
func (g *generator) inputs(expected []sort, ways int, in bindings, next func(bindings) string) string {
	if len(expected) == 0 {
		return next(in)
	}
	s, own := expected[0], 1
	switch {
	case s.part == ownerPart:
		own = ways
	case g.joins+len(g.program.owners) >= conditions:
		// No condition is left to tell a further join's ways apart.
	case s.part == flagPart && g.chance(0.15), s.stage == "child" && g.state == "existing" && g.chance(0.6):
		own = 2
	}
	return g.produce(s, own, func(v value) string {
		in[string(s.stage)] = v
		return g.inputs(expected[1:], ways, in, next)
	})
}

// carry passes a value through any number of carriers.
func (g *generator) carry(v value, next continuation) string {
	likelihood := [...]float64{ownerPart: 0.4, flagPart: 0.2, dependentPart: 0.3}[v.sort.part]
	p := g.pickCarrier(likelihood, append(g.traits(v.sort), "copyable"), nil)
	if p == nil {
		return next(v)
	}
	return g.emit(p, bindings{"in": v}, v.sort, func(out value) string { return g.carry(out, next) })
}

// alias passes a value through carriers that keep its identity, and after which the same block goes on.
func (g *generator) alias(v value, next continuation) string {
	g.nested++
	defer func() { g.nested-- }()
	p := g.pickCarrier(0.5/float64(g.nested), g.traits(v.sort), isFlat)
	if p == nil {
		return next(v)
	}
	return g.emit(p, bindings{"in": v}, v.sort, func(out value) string { return g.alias(out, next) })
}

// attachAndWrite may attach to one pointer to the dependent and send another.
func (g *generator) attachAndWrite(attach *piece, in bindings) string {
	slot := string(attach.inputs[len(attach.inputs)-1].stage)
	written := in[slot]
	aliasing := g.alias(written, func(alias value) string {
		if g.chance(0.5) {
			in[slot] = alias
		} else {
			written = alias
		}
		return ""
	})
	attachment := func(value) string {
		statements := g.emit(attach, in, sort{}, nil)
		if g.chance(0.2) {
			statements = lines(statements, g.emit(g.pick(editStage, nil, nil), bindings{"in": in[slot]}, sort{}, nil))
		}
		return statements
	}
	if plain := attachment; g.chance(0.3) {
		attachment = func(value) string { return g.emit(g.pick(settingStage, nil, nil), nil, sort{}, plain) }
	}
	write := g.pick(writeStage, nil, nil)
	if write.wraps() {
		return lines(aliasing, g.emit(write, bindings{"in": written}, sort{}, attachment))
	}
	return lines(aliasing, attachment(value{}), g.carry(written, func(v value) string {
		return g.emit(write, bindings{"in": v}, sort{}, nil)
	}))
}

func isFlat(p *piece) bool { return !p.wraps() }

func (g *generator) traits(s sort) []string {
	traits := append(strings.Fields(s.traits), string(s.stage))
	// The types that a program declares have its name in theirs.
	if !strings.Contains(s.goType, g.program.Name) {
		traits = append(traits, "public")
	}
	return traits
}

// pickCarrier returns nil if the value is to go on as it is.
func (g *generator) pickCarrier(likelihood float64, traits []string, allowed func(*piece) bool) *piece {
	if !g.chance(likelihood) {
		return nil
	}
	if g.featured == nil {
		return g.pick(carrierStage, traits, allowed)
	}
	if g.featured.stage != carrierStage || slices.Contains(g.program.Pieces, g.featured.id()) ||
		!g.fits(g.featured, traits, allowed) {
		return nil
	}
	return g.featured
}

func (g *generator) fits(p *piece, traits []string, allowed func(*piece) bool) bool {
	lacks := func(trait string) bool { return trait != g.state && !slices.Contains(traits, trait) }
	return !slices.ContainsFunc(p.traits, lacks) && (allowed == nil || allowed(p))
}

// pick draws a piece by weight.
func (g *generator) pick(s stage, traits []string, allowed func(*piece) bool) (picked *piece) {
	total := 0
	for _, p := range pieces {
		if p.stage != s || !g.fits(p, traits, allowed) {
			continue
		}
		if p == g.featured && g.chance(0.5) {
			return p
		}
		if total += p.weight; g.random.IntN(total) < p.weight {
			picked = p
		}
	}
	return picked
}

func (g *generator) chance(likelihood float64) bool { return g.random.Float64() < likelihood }

func oneOf[T any](g *generator, choices []T) T { return choices[g.random.IntN(len(choices))] }

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
