package project

import (
	"os"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"
)

// WatchesFile lists the kinds that a Helm or Ansible operator reconciles.
const WatchesFile = "watches.yaml"

// Reconciler is the part of a watch that says what reconciles its kind.
type Reconciler struct {
	Chart    string `json:"chart"`
	Role     string `json:"role"`
	Playbook string `json:"playbook"`
}

// IsAnsible reports whether the watch is Ansible's.
func (r Reconciler) IsAnsible() bool { return r.Chart == "" && (r.Role != "" || r.Playbook != "") }

// IsAnsible reports whether the project watches with Ansible alone.
func (p *Project) IsAnsible() bool {
	data, _ := p.ReadFile(WatchesFile) // Most projects have none.
	return AreAnsibleWatches(data)
}

var (
	watchesName    = regexp.MustCompile(`(^|/)watches([-_.][^/]*)?\.ya?ml$`)
	ansibleContent = regexp.MustCompile(`(^|/)(roles|playbooks)/(.*/)?(tasks|templates|files)/`)
)

// MayListWatches reports whether a file is named like a watches file.
func MayListWatches(name string) bool { return watchesName.MatchString(name) }

// WithoutAnsibleContent leaves out the files that an Ansible operator applies: a role among them is its operand's.
func (p *Project) WithoutAnsibleContent(files []string) []string {
	for _, data := range p.Contents(MayListWatches) {
		if AreAnsibleWatches(data) {
			return slices.DeleteFunc(slices.Clone(files), ansibleContent.MatchString)
		}
	}
	return files
}

// AreAnsibleWatches reports whether a file is for ansible-operator.
func AreAnsibleWatches(data []byte) bool {
	var watches []Reconciler
	return yaml.Unmarshal(MaskEnvironment(data), &watches) == nil && slices.ContainsFunc(watches, Reconciler.IsAnsible) &&
		!slices.ContainsFunc(watches, func(watch Reconciler) bool { return watch.Chart != "" })
}

// MaskedVariable matches what [MaskEnvironment] puts for a variable.
var MaskedVariable = regexp.MustCompile(`__env_(\w*?)__`)

// MaskEnvironment puts a plain word for each $NAME and ${NAME}. ansible-operator expands them before
// it parses its watches file, so they may stand where YAML or the field's type would refuse them.
func MaskEnvironment(data []byte) []byte {
	return []byte(os.Expand(string(data), func(name string) string { return "__env_" + name + "__" }))
}

// UnmaskEnvironment spells the variables for the user again.
func UnmaskEnvironment(text string) string { return MaskedVariable.ReplaceAllString(text, "$${$1}") }
