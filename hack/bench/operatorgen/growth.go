package operatorgen

import "fmt"

// These shapes are cheap to read once, and cost an analysis that follows each path, or compares each pair, far more.

// addAdopter adds a kind whose controller passes it to Adopt in the package chain0.
func (w *writer) addAdopter() kind {
	k := w.addKind("Adopter", "chain", 1)
	w.write(controllerFile(k), "adopter.go.tmpl", k)
	return k
}

// Diamonds builds a reference below that many functions, each of which calls the next in two ways.
func Diamonds(depth int) Shape {
	return func(w *writer) {
		w.write("internal/chain0/chain.go", "diamonds.go.tmpl", struct {
			kind
			Depth int
		}{w.addAdopter(), depth})
	}
}

// LayersOfCallers sets the reference below layers of functions, each of which calls all those of the next layer.
func LayersOfCallers(layers, width int) Shape { return layered(layers, width, true) }

// LayersOfCallees passes the dependent through such layers after the reference is set, and before it is sent.
func LayersOfCallees(layers, width int) Shape { return layered(layers, width, false) }

func layered(layers, width int, setsAtBottom bool) Shape {
	return func(w *writer) {
		w.addAdopter()
		w.write("internal/chain0/chain.go", "layers.go.tmpl", struct {
			Layers, Width int
			SetsAtBottom  bool
		}{layers, width, setsAtBottom})
	}
}

// ManyRules has a role with that many unrelated rules, and without the one that its owner needs.
func ManyRules(rules int) Shape {
	return func(w *writer) {
		Diamonds(1)(w)
		w.access = access{Incomplete: true, OtherRules: rules}
	}
}

// ManyRoles binds that many unrelated roles to an account whose own role lacks the rule that its owner needs.
func ManyRoles(roles int) Shape {
	return func(w *writer) {
		Diamonds(1)(w)
		w.access.Incomplete = true
		for number := range roles {
			name := fmt.Sprintf("reader_%d.yaml", number)
			w.write("config/rbac/"+name, "bound.yaml.tmpl", number)
			w.access.OtherRoleFiles = append(w.access.OtherRoleFiles, name)
		}
	}
}
