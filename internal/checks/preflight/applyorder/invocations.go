package applyorder

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// ListInvocations returns how each container of the install's workloads is started.
func (in Install) ListInvocations() []model.Invocation {
	var invocations []model.Invocation
	for _, object := range slices.Concat(in.Steps...) {
		for _, workload := range append(yamldoc.Items(object.Node, "spec", "install", "spec", "deployments"), object.Node) {
			for _, container := range yamldoc.Items(workload, "spec", "template", "spec", "containers") {
				invocations = append(invocations, readInvocation(container))
			}
		}
	}
	return invocations
}

func readInvocation(container *yaml.Node) model.Invocation {
	invocation := model.Invocation{Environment: map[string]model.Word{}, EnvironmentIncomplete: len(yamldoc.Items(container, "envFrom")) > 0}
	for _, variable := range yamldoc.Items(container, "env") {
		value := invocation.ExpandWord(yamldoc.Text(variable, "value"))
		value.Incomplete = value.Incomplete || yamldoc.Lookup(variable, "valueFrom") != nil
		invocation.Environment[yamldoc.Text(variable, "name")] = value
	}
	command := yamldoc.Items(container, "command")
	for _, argument := range slices.Concat(command[min(1, len(command)):], yamldoc.Items(container, "args")) {
		invocation.Arguments = append(invocation.Arguments, invocation.ExpandWord(argument.Value))
	}
	return invocation
}
