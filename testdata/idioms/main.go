// Command idioms names every function of the fixture that is to count.
package main

import (
	"example.com/idioms/dotted"
	"example.com/idioms/existing"
	"example.com/idioms/frameworks"
	"example.com/idioms/generics"
	"example.com/idioms/helpers"
	"example.com/idioms/indirect"
	"example.com/idioms/literals"
	"example.com/idioms/runtime"
	"example.com/idioms/schemes"
	"example.com/idioms/setters"
)

var entries = []any{
	dotted.Dotted,
	existing.Claim, existing.CreateOrAdopt, existing.CreateThenUpdate, existing.OnlyTheSpec, existing.Mutated,
	existing.MutatedWhenNew, existing.Patched, existing.Released, existing.Applied, existing.ThroughClientset,
	existing.TypeMetas, existing.AnotherIsNew, existing.CreatedOrFound,
	frameworks.Own,
	generics.Functions,
	helpers.Wrappers, helpers.Either, helpers.Builders, helpers.Setup, helpers.Registry,
	helpers.Closures, helpers.Switches, helpers.Reassigned, helpers.Queued, helpers.Steps,
	helpers.FunctionalOptions,
	indirect.ThroughPointers, indirect.MethodValues, indirect.Setup, indirect.Hardened, indirect.Keyed,
	indirect.Tables, indirect.Iterators, indirect.Chosen, indirect.Upgraded, indirect.NotUpgraded,
	indirect.Aliased, indirect.Unversioned, indirect.Replicated, indirect.ReplicatedBare, indirect.LostFlag,
	literals.Flags, literals.Kinds, literals.ByValue, literals.Correlated, literals.Parts,
	literals.Assigned, literals.Relaxed, literals.Applied, literals.Serialised,
	runtime.Unstructured, runtime.Outside, runtime.Copies, runtime.OwnWorkload, runtime.Marked,
	schemes.Decode, schemes.Own,
	setters.SetControllerReference, setters.Direct, setters.Options, setters.NewInjected, setters.ClearedAfterwards,
	setters.ClearedSometimes, setters.ClearedByHelper, setters.SetAfterwards,
}

func main() {}
