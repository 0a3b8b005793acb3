package install

import (
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Container says which program a pod runs, and with which settings.
type Container struct {
	Name, Image   string
	Command, Args []string
	Environment   map[string]model.Word
	// EnvironmentIncomplete is set if envFrom adds variables.
	EnvironmentIncomplete bool
}

// ReadContainer reads an item of a pod's containers.
func ReadContainer(node *yaml.Node) Container {
	container := Container{
		Name: yamldoc.Text(node, "name"), Image: yamldoc.Text(node, "image"),
		Command: listTexts(node, "command"), Args: listTexts(node, "args"),
		Environment: map[string]model.Word{}, EnvironmentIncomplete: len(yamldoc.Items(node, "envFrom")) > 0,
	}
	for _, variable := range yamldoc.Items(node, "env") {
		value := container.expandWord(yamldoc.Text(variable, "value"))
		if yamldoc.Lookup(variable, "valueFrom") != nil {
			isName := objectNameField.MatchString(yamldoc.Text(variable, "valueFrom", "fieldRef", "fieldPath"))
			value = model.Word{Incomplete: true, IsName: isName}
		}
		container.Environment[yamldoc.Text(variable, "name")] = value
	}
	return container
}

var (
	// objectNameField matches the fields of the downward API that are never empty. A label or an annotation can be.
	objectNameField = regexp.MustCompile(`^(metadata|spec|status)\.\w+$`)
	// placeholder matches what a template engine or envsubst replaces before the manifest is applied.
	placeholder = regexp.MustCompile(`__\w+__|\{\{|\$\{?[A-Za-z_]`)
	// shellCode matches an argument with several words, whose variables a shell expands.
	shellCode = regexp.MustCompile(`^[^-].*\s\S`)
)

// ExpandWords replaces the references to the container's variables in texts.
func (c Container) ExpandWords(texts []string) (words []model.Word) {
	for _, text := range texts {
		words = append(words, c.expandWord(text))
	}
	return words
}

func (c Container) expandWord(text string) model.Word {
	word := model.Invocation{Environment: c.Environment, EnvironmentIncomplete: c.EnvironmentIncomplete}.ExpandWord(text)
	if span := placeholder.FindStringIndex(word.Text); span != nil && (word.Text[span[0]] != '$' || !shellCode.MatchString(text)) {
		return model.Word{Text: word.Text[:span[0]], Incomplete: true}
	}
	return word
}

func listTexts(node *yaml.Node, key string) (texts []string) {
	for _, item := range yamldoc.Items(node, key) {
		texts = append(texts, yamldoc.Text(item))
	}
	return texts
}
