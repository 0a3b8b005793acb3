package callscan

// MayUseOtherIdentity reports whether any code can construct another account's credentials. It costs far less than resolving a call.
func (r *Resolver) MayUseOtherIdentity() bool { return r.scanner.hasForeign() }
