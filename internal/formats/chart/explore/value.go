package explore

import (
	"reflect"
	"text/template"
	"text/template/parse"
	"unsafe"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// value is the result of an expression, with where it came from.
type value struct {
	data any
	// free is set if a user or the cluster can change it.
	free bool
	// opaque is set if it can be anything although no lead makes it a placeholder: it comes from the cluster,
	// from a copy of all values, or from a function that dropped a placeholder.
	opaque bool
	// path names the chart value that it is, such as "Values.ingress.enabled".
	path string
	// origin names the chart value that it equals once that is set to a word.
	origin string
	// turns lists the ways to reverse its truth. It counts only if solved is set.
	turns  []world
	solved bool
	// tainted is set for a variable that a branch not taken might have changed.
	tainted bool
	leads   []*lead
	// source is the expression, and scope what its dot was.
	source parse.Node
	scope  string
}

// derived returns a function's result, about which nothing is known but what went in.
func derived(data any, inputs ...value) value {
	result := value{data: data}
	for _, input := range inputs {
		result.dependOn(input)
	}
	return result
}

func (v *value) dependOn(input value) {
	v.free, v.opaque = v.free || input.free, v.opaque || input.opaque
	v.leads = joinLeads(v.leads, input.leads)
}

// unknown is the result of what only a cluster, chance or a missing chart can answer.
func unknown() value { return value{data: placeholder(""), free: true} }

func (v value) truth() bool {
	truth, _ := template.IsTrue(v.data)
	return truth
}

// tableID is the identity of a map. Paths are tied to it, since templates pass
// values around inside lists and dicts.
type tableID unsafe.Pointer

func idOf(table chart.Values) tableID { return tableID(reflect.ValueOf(table).UnsafePointer()) }

func asTable(data any) (chart.Values, bool) {
	switch table := data.(type) {
	case chart.Values:
		return table, table != nil
	case common.Values:
		return table, table != nil
	}
	return nil, false
}
