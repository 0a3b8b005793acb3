package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// entries mirrors Config with nodes, which know their lines.
type entries struct {
	Version   yaml.Node   `yaml:"version"`
	Roles     []yaml.Node `yaml:"roles"`
	Workloads []yaml.Node `yaml:"workloads"`
	Exclude   []yaml.Node `yaml:"exclude"`
	Kinds     []yaml.Node `yaml:"kinds"`
	Silence   []yaml.Node `yaml:"silence"`
	FailOn    []yaml.Node `yaml:"failOn"`
	Allow     []yaml.Node `yaml:"allow"`
	Keep      []yaml.Node `yaml:"keep"`
}

// Load reads the project's configuration, if it has one. Its errors are [model.InputError]s.
func Load(p *project.Project) (Config, error) {
	if !p.Exists(File) {
		if misnamed := strings.TrimSuffix(File, ".yaml") + ".yml"; p.Exists(misnamed) {
			return Config{}, &model.InputError{Position: model.Position{File: misnamed}, Cause: errors.New("rename it to " + File)}
		}
		return Config{}, nil
	}
	data, err := p.ReadFile(File)
	if err != nil {
		return Config{}, err
	}
	var lines entries
	if err := yaml.Unmarshal(data, &lines); err != nil {
		return Config{}, syntaxError(err)
	}
	// The version comes first: a later one may have keys that this one lacks.
	if lines.Version.Value != Version {
		return Config{}, &model.InputError{Position: at(lines.Version), Cause: fmt.Errorf(`this release reads only "version: %s"`, Version)}
	}
	cfg, err := decodeStrictly(data)
	if err != nil {
		return Config{}, syntaxError(err)
	}
	if err := cfg.check(lines); err != nil {
		return Config{}, err
	}
	return cfg, nil
}

func decodeStrictly(data []byte) (Config, error) {
	var cfg Config
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&cfg); err != nil {
		return cfg, err
	}
	for {
		var extra yaml.Node
		switch err := decoder.Decode(&extra); {
		case errors.Is(err, io.EOF):
			return cfg, nil
		case err != nil:
			return cfg, err
		case extra.Content[0].Tag != "!!null":
			return cfg, fmt.Errorf("line %d: the settings must be in one document", extra.Line)
		}
	}
}

// syntaxError restates the decoder's first complaint in the file's own terms.
func syntaxError(err error) error {
	position, message := model.Position{File: File}, err.Error()
	if match := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(message); match != nil {
		position.Line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	message = regexp.MustCompile(`field (.*) not found in type .*`).ReplaceAllString(message, `unknown key "$1"`)
	message = regexp.MustCompile(`cannot unmarshal (.*) into \[\].*`).ReplaceAllString(message, `found $1 where a list belongs`)
	message = regexp.MustCompile(`cannot unmarshal (.*) into config\.(Role|Workload|Kind|Silence|Grant|entries)`).
		ReplaceAllString(message, `found $1 where keys belong`)
	message = strings.NewReplacer("found !!seq", "found a list", "found !!map", "found keys", "cannot unmarshal !!seq into string",
		"found a list where text belongs", "cannot unmarshal !!map into string", "found keys where text belongs").
		Replace(strings.ReplaceAll(message, "codes.Selector", "string"))
	message = regexp.MustCompile(`found !!\w+`).ReplaceAllString(message, "found")
	return &model.InputError{Position: position, Cause: errors.New(message)}
}

func at(node yaml.Node) model.Position {
	return model.Position{File: File, Line: node.Line, Column: node.Column}
}

func (c *Config) check(lines entries) error {
	return errors.Join(
		checkEach(c.Roles, lines.Roles, (*Role).check),
		checkEach(c.Workloads, lines.Workloads, (*Workload).check),
		checkEach(c.Exclude, lines.Exclude, func(p *Pattern, _ model.Position) error { return p.check() }),
		checkEach(c.Kinds, lines.Kinds, (*Kind).check),
		checkEach(c.Silence, lines.Silence, (*Silence).check),
		checkEach(c.Allow, lines.Allow, (*Grant).check),
		checkEach(c.Keep, lines.Keep, (*Grant).check),
		checkEach(c.FailOn, lines.FailOn, func(s *codes.Selector, _ model.Position) error { return s.Check() }),
	)
}

func checkEach[T Role | Workload | Pattern | Kind | Silence | Grant | codes.Selector](items []T, nodes []yaml.Node, check func(*T, model.Position) error) error {
	for i, node := range nodes {
		// The decoder drops an empty entry, so no later one is looked up by its index.
		err := errors.New("an entry is empty")
		if node.ShortTag() != "!!null" {
			err = check(&items[i], at(node))
		}
		if err != nil {
			return &model.InputError{Position: at(node), Cause: err}
		}
	}
	return nil
}

func (r *Role) check(position model.Position) error {
	r.Position = position
	if r.Path == "" {
		return errors.New(`a role needs a "path"`)
	}
	err := cleanPath(&r.Path)
	for i := range r.Programs {
		err = errors.Join(err, cleanPath(&r.Programs[i]))
	}
	return err
}

func (w *Workload) check(position model.Position) error {
	w.Position = position
	switch {
	case w.Account == "":
		return errors.New(`a workload needs an "account"`)
	case w.Program == "":
		return nil
	}
	return cleanPath(&w.Program)
}

func cleanPath(name *string) error {
	*name = path.Clean(*name)
	if !fs.ValidPath(*name) {
		return fmt.Errorf("%q is not a path inside the project", *name)
	}
	return nil
}

func (p Pattern) check() error {
	if _, err := p.compile(); err != nil {
		return fmt.Errorf("%q is not a pattern: %w", p, err)
	}
	return nil
}

func (k *Kind) check(position model.Position) error {
	k.Position, k.Group = position, model.GroupNamed(k.Group)
	if _, ok := scopes[k.Scope]; !ok {
		return fmt.Errorf("the scope is Namespaced or Cluster, not %q", k.Scope)
	}
	if k.Kind == "" || k.Plural == "" {
		return errors.New(`a kind needs a "kind" and a "plural"`)
	}
	if problems := validation.IsDNS1035Label(k.Plural); len(problems) > 0 {
		return fmt.Errorf("%q is not a plural: it must be a lower-case DNS label", k.Plural)
	}
	return nil
}

func (s *Silence) check(position model.Position) error {
	s.Position = position
	if s.Code == "" || strings.TrimSpace(s.Reason) == "" {
		return errors.New(`a silence needs a "code" and a "reason"`)
	}
	return errors.Join(s.File.check(), s.Install.check())
}

func (g *Grant) check(model.Position) error {
	if g.Group = model.GroupNamed(g.Group); g.Resource == "" || strings.TrimSpace(g.Reason) == "" {
		return errors.New(`a grant needs a "resource" and a "reason"`)
	}
	return nil
}
