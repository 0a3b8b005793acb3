package model

// Commands is a set of the tool's commands.
type Commands uint

// The commands that report findings. Fix is the bare `ownerrbac`.
const (
	Fix Commands = 1 << iota
	Check
	Verify
	Preflight
	Explain
	Rules
	Plugin
)

// Has reports whether the set holds a command.
func (c Commands) Has(command Commands) bool { return c&command != 0 }

// Code is a kind of finding, declared in package codes. Its ID is promised for ever.
type Code struct {
	ID string
	// Severity is the usual one. The explanation says when a finding has another.
	Severity Severity
	// Commands are those that can report it.
	Commands Commands
	// Summary is one sentence, which Explanation continues in Markdown: why it matters, and what to do.
	Summary, Explanation string
	// OncePerPosition makes findings at one position repeats, however they are worded.
	OncePerPosition bool
	// Unread is set if the finding says that something was left unchecked.
	Unread bool
	// Whole is set if only a run for the whole role reports it.
	Whole bool
	// Numerous is set if a large project has many, so that a check shows one line of the first few.
	Numerous bool
}

// At returns a finding of the code's usual severity.
func (c Code) At(position Position, message, fix string) Finding {
	return Finding{Code: c, Severity: c.Severity, Position: position, Message: message, Fix: fix}
}
