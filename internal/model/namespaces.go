package model

// NamespaceClass says how much the source tells about the namespaces of a request.
type NamespaceClass uint8

// The classes.
const (
	// UnknownNamespace is a namespace, or all of them, that is chosen at run time.
	UnknownNamespace NamespaceClass = iota
	// AllNamespaces is a request across the cluster, such as the list of an unrestricted cache.
	AllNamespaces
	// OwnNamespace is the namespace of the pod that sends the request.
	OwnNamespace
	// ConstantNamespace is the namespace in [Namespace.Name].
	ConstantNamespace
)

// Namespace is the scope of a request. A call that reaches several namespaces yields one request for each.
type Namespace struct {
	Class NamespaceClass
	// Name is set only for [ConstantNamespace].
	Name string
}
