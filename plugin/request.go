package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/plugin/internal/jsonclip"
)

// request is kubebuilder's PluginRequest. It is decoded piece by piece,
// because it holds every file of the project, hundreds of megabytes.
type request struct {
	apiVersion, command string
	args                []string
	universe            *universe
}

func readRequest(from io.Reader) (*request, error) {
	held, err := newUniverse()
	if err != nil {
		return nil, err
	}
	r := &request{universe: held}
	decoder := json.NewDecoder(jsonclip.NewReader(from, maxHeldSize))
	err = readObject(decoder, func(field string) error { return r.readField(decoder, field) })
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it ends early")
	}
	if err != nil {
		return nil, fmt.Errorf("the request is not valid: %w", err)
	}
	return r, nil
}

func (r *request) readField(decoder *json.Decoder, field string) error {
	switch field {
	case "apiVersion":
		return decoder.Decode(&r.apiVersion)
	case "command":
		return decoder.Decode(&r.command)
	case "args":
		return decoder.Decode(&r.args)
	case "universe":
		return readObject(decoder, func(name string) error { return r.readFile(decoder, name) })
	}
	var value *json.RawMessage
	err := decoder.Decode(&value)
	if err == nil && field == "config" && value != nil {
		r.universe.config, err = yaml.JSONToYAML(*value)
	}
	return err
}

func (r *request) readFile(decoder *json.Decoder, name string) error {
	name = filepath.ToSlash(name)
	if !matters(name) {
		return decoder.Decode(&skipped{})
	}
	var content *string
	err := decoder.Decode(&content)
	if content != nil {
		r.universe.add(name, []byte(*content))
	}
	return err
}

// skipped takes any value without the cost of unquoting it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// readObject calls readValue for each key of the next value. Null is an empty object.
func readObject(decoder *json.Decoder, readValue func(key string) error) error {
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('{') {
		return errors.New("want a JSON object")
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := readValue(key); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
	}
	_, err = decoder.Token()
	return err
}
