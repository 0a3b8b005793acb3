package proggen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A setting is a flag or an environment variable that a program reads.
type setting struct {
	name   string
	isFlag bool
	values []string
}

var (
	booleanValues = []string{"true", "false"}
	// settingStages hold the pieces that only [Configurable] uses.
	settingStages = []stage{guardStage, "toggle", "mode"}
	stringValues  = []string{"alpha", "beta", ""}
)

// guardedRequest deletes an object of a resource that is named after the program.
var guardedRequest = &piece{body: `$resource := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "$Program"}
return dynamic.NewForConfigOrDie(library.Config).Resource($resource).Namespace("default").Delete(ctx, "existing", metav1.DeleteOptions{})`}

// Configurable returns programs that each send one request, under some flags, environment variables and subcommands.
func Configurable(seed uint64, count int) []Program {
	programs := make([]Program, count)
	for index := range programs {
		g := &generator{random: rand.New(rand.NewPCG(seed, uint64(index))), state: "existing"}
		g.program = Program{Name: fmt.Sprintf("c%04d", index), Commands: []string{firstCommand}}
		g.program.body = g.emitGuards(oneOf(g, []int{1, 1, 2}))
		programs[index] = g.program
	}
	return programs
}

func (g *generator) emitGuards(depth int) string {
	if depth == 0 {
		return g.emit(guardedRequest, nil, sort{}, nil)
	}
	guard := g.pick(guardStage, nil, nil)
	return g.inputs(guard.inputs, 1, bindings{}, func(in bindings) string {
		return g.emit(guard, in, sort{}, func(value) string { return g.emitGuards(depth - 1) })
	})
}

// declareSetting returns a new name for the placeholder of a flag or an environment variable.
func (i *instance) declareSetting(placeholder string) string {
	declared := setting{name: fmt.Sprintf("%s-%d", i.program.Name, i.number), isFlag: strings.HasSuffix(placeholder, "Flag"), values: stringValues}
	if strings.HasPrefix(placeholder, "$Bool") {
		declared.values = booleanValues
	}
	if !declared.isFlag {
		declared.name = strings.ToUpper(strings.ReplaceAll(declared.name, "-", "_"))
	}
	i.program.settings = append(i.program.settings, declared)
	return declared.name
}

// Invocation is one way to start the operator's first command.
type Invocation struct {
	Arguments []string
	// Environment holds NAME=value.
	Environment []string
}

// DrawInvocation sets about half of the settings of the programs, and every condition of the carriers.
func DrawInvocation(seed uint64, index int, programs []Program) (invocation Invocation) {
	g := &generator{random: rand.New(rand.NewPCG(^seed, uint64(index)))}
	for condition := range conditions {
		invocation.Environment = append(invocation.Environment, fmt.Sprintf("CONDITION_%d=%s", condition, oneOf(g, booleanValues)))
	}
	for _, p := range programs {
		for _, declared := range p.settings {
			switch assignment := declared.name + "=" + oneOf(g, declared.values); {
			case g.chance(0.5):
			case declared.isFlag:
				invocation.Arguments = append(invocation.Arguments, "--"+assignment)
			default:
				invocation.Environment = append(invocation.Environment, assignment)
			}
		}
	}
	if subcommand := stringValues[index%len(stringValues)]; subcommand != "" {
		invocation.Arguments = append(invocation.Arguments, subcommand)
	}
	return invocation
}
