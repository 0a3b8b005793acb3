package flow

import "slices"

// Locations returns the allocations, copies and variables whose memory some objects can occupy.
func (a *Analysis) Locations(objects Set) Set { return objects.FlatMap(a.locations).Merged() }

// Handovers returns where an object, or a copy of it, is passed to calls that are not read, and whether it also escapes.
func (a *Analysis) Handovers(objects Set) (writes []Write, escapes bool) {
	homes := a.Locations(objects)
	for _, use := range a.contactsOf(homes, anObjectOrCopy) {
		switch use.Class {
		case escaped:
			escapes = escapes || a.reallyEscapes(use.Identity, homes)
		case touched:
			writes = append(writes, a.findCallsWith(use.At)...)
		default:
		}
	}
	return writes, escapes
}

// findCallsWith returns the calls that can run and take an expression as an argument or as their receiver.
func (a *Analysis) findCallsWith(argument Expr) (calls []Write) {
	for _, w := range a.writesIn(argument.Frame.Function.Body).byTarget[argument.Node] {
		if w.mode == passed && a.Runs(argument.Frame.Decl()) {
			calls = append(calls, w.public(argument.Frame))
		}
	}
	return calls
}

// IsOnlyInspected reports whether some objects and their copies are used, and only in comparisons or in calls that isInspection accepts.
func (a *Analysis) IsOnlyInspected(objects Set, isInspection func(call Expr) bool) bool {
	isUsed := false
	for _, use := range a.contactsOf(a.Locations(objects), anObjectOrCopy) {
		switch use.Class {
		case compared:
			isUsed = true
		case touched, passedInContainer:
			calls := slices.DeleteFunc(a.findCallsWith(use.At), func(w Write) bool {
				// The search continues in the result of a built-in function or of a copy.
				_, copies := a.model.Copies(w.Call)
				return copies || a.Callee(w.Call).Package == "" && a.Callee(w.Call).Object != nil
			})
			if slices.ContainsFunc(calls, func(w Write) bool { return !isInspection(w.Call) }) {
				return false
			}
			isUsed = isUsed || len(calls) > 0
		default:
			return false
		}
	}
	return isUsed
}
