package chart

import (
	"context"
	"fmt"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// CallFunction has Helm's engine evaluate one of its template functions, which it does not export.
func CallFunction(name string, args []any) (result any, err error) {
	call := name
	for index := range args {
		call += fmt.Sprintf(" (getArgument %d)", index)
	}
	caller := &helmchart.Chart{
		Metadata:  &helmchart.Metadata{Name: "caller"},
		Templates: []*common.File{{Name: "templates/call", Data: []byte("{{ setResult (" + call + ") }}")}},
	}
	helm := engine.Engine{CustomTemplateFuncs: template.FuncMap{
		"getArgument": func(index int) any { return args[index] },
		"setResult": func(value any) string {
			result = value
			return ""
		},
	}}
	_, err = helm.RenderWithContext(context.Background(), caller, nil)
	return result, err
}
