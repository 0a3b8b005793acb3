package pathcond

import (
	"go/ast"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

const (
	gatePackage          = "k8s.io/component-base/featuregate"
	collectorGatePackage = "go.opentelemetry.io/collector/featuregate"
	gatesFlag            = "feature-gates"
)

// testGateCall models the feature gates of k8s.io/component-base and of OpenTelemetry.
func (p *Program) testGateCall(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	gate := model.Setting{Source: model.FeatureGateSource}
	switch arguments := call.listArguments(); {
	case callee.Package == gatePackage && callee.Name == "Enabled" && len(arguments) == 1:
		gate.Name, _ = p.findText(arguments[0])
		gate.Default = p.getGateDefaults()[gate.Name]
	case callee.Package == collectorGatePackage && callee.Name == "IsEnabled":
		registration := p.resolve(p.getReceiver(call))
		if p.getCallee(registration).Package != collectorGatePackage || len(registration.listArguments()) < 2 {
			return unknown(), true
		}
		gate.Name, _ = p.findText(registration.listArguments()[0])
		// The stages are alpha, beta, stable and deprecated, from 0.
		if stage, ok := p.findText(registration.listArguments()[1]); ok {
			gate.Default = strconv.FormatBool(stage == "1" || stage == "2")
		}
	default:
		return model.Condition{}, false
	}
	if gate.DefaultUnknown = gate.Default == ""; gate.Name == "" {
		return unknown(), true
	}
	return t.testSetting(gate).Or(p.computeGateOverride(gate.Name)), true
}

func usesGates(decl *goload.Decl) bool {
	return slices.ContainsFunc([]string{path.Base(gatePackage), "feature", "features"}, decl.Package().ImportsNamed)
}

// getGateDefaults returns the default of each gate in the program's maps of specs. Of versioned specs the last one counts.
func (p *Program) getGateDefaults() map[string]string {
	if p.gates != nil {
		return p.gates
	}
	p.gates = map[string]string{}
	for root := range p.searchBodies(p.listMentioning(usesGates, "FeatureSpec", "VersionedSpecs")) {
		for _, node := range p.indexBody(root.body).literals {
			spec := root.at(node)
			if !flow.IsType(spec.getType(), gatePackage, "FeatureSpec") {
				continue
			}
			entry, ok := spec.parent().(*ast.KeyValueExpr)
			if !ok {
				entry, ok = spec.body.Parent(spec.parent()).(*ast.KeyValueExpr)
			}
			if !ok {
				continue
			}
			name, _ := p.findText(root.at(entry.Key))
			p.gates[name] = "false"
			if value := p.getLiteralValue(spec, "Default"); value.node != nil {
				p.gates[name], _ = p.findText(value)
			}
		}
	}
	return p.gates
}

// computeGateOverride returns the unknown atom if the program can set a gate from another source than --feature-gates.
func (p *Program) computeGateOverride(name string) model.Condition {
	if p.gateSetters == nil {
		isSetter := func(call expression) bool {
			callee := p.getCallee(call)
			isGateMethod := callee.Package == gatePackage || callee.Package == collectorGatePackage
			return isGateMethod && len(call.listArguments()) > 0 && slices.Contains(gateSetterNames, callee.Name)
		}
		p.gateSetters = p.listCalls(p.listMentioning(usesGates, gateSetterNames...), isSetter)
	}
	isGatesFlag := func(atom model.Atom) bool { return atom.Source == model.FlagSource && atom.Name == gatesFlag }
	isOverride := func(call expression) bool {
		values := call.listArguments()[0]
		if p.getCallee(call).Name == "SetFromMap" || p.findConstant(values) == nil {
			given := p.test(values, predicate{operator: model.Contains, operand: name})
			return !given.Substitute(func(atom model.Atom) model.Condition { return fromBool(!isGatesFlag(atom)) }).IsNever()
		}
		text, _ := p.findText(values)
		return strings.Contains(text, name)
	}
	if slices.ContainsFunc(p.gateSetters, isOverride) {
		return unknown()
	}
	return model.Never()
}

var gateSetterNames = []string{"Set", "SetFromMap", "OverrideDefault", "OverrideDefaultAtVersion"}
