//go:build requirements

package testtool

// Go fixtures borrow this module's go.mod, so it must require what an operator imports.
import _ "sigs.k8s.io/controller-runtime"
