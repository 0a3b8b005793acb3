package operatorgen

import "fmt"

// idioms are the common ways to set an owner. One kind in six owns nothing.
var idioms = []string{"direct", "helper", "controllerRef", "method", "mutate", ""}

// Operator is a realistic operator of at least that many lines. Each kind has
// API types, a controller, builders, and logic that has nothing to do with owners.
func Operator(lines int) Shape {
	const specFields = 10
	return func(w *writer) {
		w.write("internal/ownership/ownership.go", "ownership.go.tmpl", nil)
		for w.lines < lines && w.err == nil {
			k := w.addKind("Widget", idioms[len(w.kinds)%len(idioms)], specFields)
			w.write(controllerFile(k), "controller.go.tmpl", k)
			w.write("internal/controller/"+k.Lower()+"/resources.go", "resources.go.tmpl", k)
			for part := range 3 {
				w.write(fmt.Sprintf("internal/policy/%s/part%d.go", k.Lower(), part), "policy.go.tmpl", struct {
					kind
					Part int
				}{k, part})
			}
		}
	}
}

func controllerFile(k kind) string { return "internal/controller/" + k.Lower() + "/controller.go" }

// addCallers adds kinds whose controllers pass them to a function of the
// package chain0, and one more that passes itself as the dependent.
func (w *writer) addCallers(owners int, entry func(owner int) string) {
	for i := range owners + 1 {
		idiom := "chain"
		if i == owners {
			idiom = ""
		}
		k := w.addKind("Caller", idiom, 1)
		w.write(controllerFile(k), "caller.go.tmpl", struct {
			kind
			Entry string
		}{k, entry(i)})
	}
}

// link is a function that hands an owner on.
type link struct {
	Name string
	// Next and Other are the functions that it calls. Without Next, it sets the reference.
	Next, Other string
}

func (w *writer) writeChain(number int, importsNext bool, links []link) {
	chain := struct {
		Package, Import string
		Sets            bool
		Links           []link
	}{Package: fmt.Sprint("chain", number), Sets: !importsNext, Links: links}
	if importsNext {
		chain.Import = fmt.Sprint("chain", number+1)
	}
	w.write("internal/"+chain.Package+"/chain.go", "chain.go.tmpl", chain)
}

func step(number int) string { return fmt.Sprint("Step", number) }

// DeepWrappers passes three owners through that many wrappers, a hundred to a package.
func DeepWrappers(depth int) Shape {
	const perPackage = 100
	return func(w *writer) {
		for first := 0; first < depth; first += perPackage {
			end := min(first+perPackage, depth)
			var links []link
			for i := first; i < end; i++ {
				links = append(links, link{Name: step(i), Next: step(i + 1)})
			}
			last := &links[len(links)-1]
			if last.Next = fmt.Sprintf("chain%d.%s", first/perPackage+1, last.Next); end == depth {
				last.Next = ""
			}
			w.writeChain(first/perPackage, end < depth, links)
		}
		w.addCallers(3, func(int) string { return step(0) })
	}
}

// MutualRecursion has that many functions that all reach each other, only one
// of which sets the reference. Ten owners enter at different ones.
func MutualRecursion(functions int) Shape {
	return func(w *writer) {
		links := make([]link, functions)
		for i := range links {
			links[i] = link{Name: step(i), Next: step((i + 1) % functions), Other: step(i * 7 % functions)}
		}
		links[functions-1] = link{Name: step(functions - 1), Other: step(0)}
		w.writeChain(0, false, links)
		w.addCallers(10, func(owner int) string { return step(owner * 13 % functions) })
	}
}

// ManyOwners passes that many owner types through one helper.
func ManyOwners(owners int) Shape {
	return func(w *writer) {
		w.writeChain(0, false, []link{{Name: step(0)}})
		w.addCallers(owners, func(int) string { return step(0) })
	}
}
