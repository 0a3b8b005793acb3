package makeinit

const (
	program      = "ownerrbac"
	macro        = "run-ownerrbac"
	chainedMacro = "chain-ownerrbac"
	checkTarget  = "ownerrbac-check"

	// Markers keep the rules for a teammate whose controller-gen runs alone.
	callWithMarkers = "\t$(call " + macro + ",--markers)\n"
	call            = "\t$(call " + macro + ")\n"
	chainedCall     = "$(call " + chainedMacro + ",--markers)"
)

// A missing tool only warns: the rules that it wrote earlier are in the markers or the role.
const macroDefinition = `
# ownerrbac adds the RBAC rules that owner references need on OpenShift.
OWNERRBAC ?= ownerrbac
define ` + macro + `
@set -- $(OWNERRBAC) $(1); \
if command -v "$$1" >/dev/null 2>&1; then echo "$$*"; "$$@"; else \
echo "warning: $$1 was not found, so the roles keep their rules but gain none for new owners." >&2; \
echo "Run 'make install' in a checkout of ownerrbac, or unpack a release archive; then put it on PATH or set OWNERRBAC." >&2; \
fi
endef
`

// A subshell keeps the folder and the arguments of the line that the call stands in.
const chainedDefinition = `
# The same, for use between the commands of one line.
` + chainedMacro + ` = (cd "$(CURDIR)" && set -- $(OWNERRBAC) $(1) && \
if command -v "$$1" >/dev/null 2>&1; then "$$@"; else \
echo "warning: $$1 was not found, so the roles keep their rules but gain none for new owners." >&2; fi)
`

const targetHeader = `
.PHONY: ` + program + `
` + program + `: ## Add the RBAC rules that owner references need.
`

// checkCommand bypasses the macro, so that the check fails when the program is not installed.
const checkCommand = "$(OWNERRBAC) check"

const checkDefinition = `
.PHONY: ` + checkTarget + `
` + checkTarget + `: ## Fail if a role lacks a rule that the source needs.
	` + checkCommand + `
`

// callWith returns the recipe line that runs the tool with some flags, or with none.
func callWith(flags string) string {
	if flags == "" {
		return call
	}
	return "\t$(call " + macro + "," + flags + ")\n"
}
