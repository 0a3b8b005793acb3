package main

import (
	"fmt"
	"os"
)

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func main() {
	index := len(os.Args)
	fmt.Print(
		`[{"op":"add","path":"/metadata/ownerReferences/0/blockOwnerDeletion","value":true}]`, // want unresolved-owner
		`[{"op":"add","path":"/metadata/ownerReferences/0/blockOwnerDeletion","value":false}]`,
		`[{"op":"remove","path":"/metadata/ownerReferences/0/blockOwnerDeletion"}]`,
		fmt.Sprintf(`[{"op":"replace","path":"/metadata/ownerReferences/%d/blockOwnerDeletion","value":true}]`, index), // want unresolved-owner
		"- op: add\n  path: /metadata/ownerReferences/0/blockOwnerDeletion\n  value: true\n",                           // want unresolved-owner
	)
	fmt.Print(
		operation{Op: "add", Path: "/metadata/ownerReferences/0/blockOwnerDeletion", Value: true}, // want unresolved-owner
		operation{Op: "add", Path: "/metadata/ownerReferences/0/blockOwnerDeletion", Value: false},
		operation{Op: "test", Path: "/metadata/ownerReferences/0/blockOwnerDeletion", Value: true},
		operation{"add", fmt.Sprintf("/metadata/ownerReferences/%d/blockOwnerDeletion", index), index > 1},                    // want unresolved-owner
		map[string]any{"op": "add", "path": "/metadata/ownerReferences/" + os.Args[0] + "/blockOwnerDeletion", "value": true}, // want unresolved-owner
	)
}
