package ruleedit_test

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
)

var editCases = []editCase{
	{name: "block", text: `kind: Role
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get«
- apiGroups:
  - apps
  resources:
  - sets/finalizers
  verbs:
  - update»
metadata: {name: manager}
`},
	{name: "indented lists, wide dashes and own key order", text: `rules:
    -   verbs:
            -   get
        resources:
            -   pods
        apiGroups:
            -   ''«
    -   verbs:
            -   update
        resources:
            -   sets/finalizers
        apiGroups:
            -   apps»
`},
	{name: "quotes of each key", text: `rules:
  - apiGroups: [ "" ]
    resources: [ 'pods','secrets' ]
    verbs: [ "get" ]«
  - apiGroups: [ "apps" ]
    resources: [ 'sets/finalizers' ]
    verbs: [ "update" ]»
`},
	{name: "the file's spelling of the core group", rules: []rbacv1.PolicyRule{finalizers("", "pods")}, text: `rules:
- apiGroups: ['']
  resources: [pods]
  verbs: ['*']«
- apiGroups: ['']
  resources: [pods/finalizers]
  verbs: [update]»
`},
	{name: "several rules and verbs", rules: []rbacv1.PolicyRule{
		finalizers("3scale.net", "apis"), finalizers("3scale.net", "apis"),
		{APIGroups: []string{""}, Resources: []string{"no"}, Verbs: []string{"get", "delete"}},
	}, text: `rules:
- {apiGroups: [apps], resources: [sets], verbs: [get]}«
- {apiGroups: [3scale.net], resources: [apis/finalizers], verbs: [update]}
- {apiGroups: [""], resources: ["no"], verbs: [get, delete]}»
`},
	{name: "comments stay with their lines", text: `rules: # all of them
  # pods
  - apiGroups: # core
      - "" # core
    # what
    resources: [pods] # é
    verbs:
      - get # read
      # - delete«
  - apiGroups:
      - apps
    resources: [sets/finalizers]
    verbs:
      - update»
  # - apiGroups: [batch]
  #   resources: [jobs]

# the end
`},
	{name: "empty lines between rules", text: `rules:
- {apiGroups: [a], resources: [b], verbs: [c]}

- {apiGroups: [d], resources: [e], verbs: [f]}«

- {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»

`},
	{name: "dash on its own line", text: `rules:
-
  apiGroups: [a]
  resources: [b]
  verbs: [c]«
-
  apiGroups: [apps]
  resources: [sets/finalizers]
  verbs: [update]»
`},
	{name: "a bare dash for the core group", text: `rules:
- resources:
  - pods
  verbs:
  - get
  apiGroups:
  -«
- resources:
  - sets/finalizers
  verbs:
  - update
  apiGroups:
  - apps»
`},
	{name: "last rule is for URLs", text: `rules:
- apiGroups: ["a"]
  resources: ["b"]
  verbs: ["c"]
- nonResourceURLs:
  - /metrics
  verbs:
  - "get"«
- apiGroups: ["apps"]
  resources: ["sets/finalizers"]
  verbs: ["update"]»
`},
	{name: "brackets over several lines", text: `rules:
- apiGroups: [a]
  resources: [
    b, # first
    c,
  ]
  verbs: [c,
    d]«
- apiGroups: [apps]
  resources: [
    sets/finalizers,
  ]
  verbs: [update]»
`},
	{name: "anchors and aliases", text: `rules: &all
- &base
  apiGroups: &core [a]
  resources: !!seq [&b b]
  verbs: &read
  - get
- <<: *base
  resources: [c]
- apiGroups: *core
  resources: [*b]
  verbs: *read«
- apiGroups: [apps]
  resources: [sets/finalizers]
  verbs:
  - update»
`},
	{name: "only aliases to imitate", text: `x-rule: &rule {apiGroups: [a], resources: [b], verbs: [c]}
rules:
  - *rule«
  - apiGroups:
      - apps
    resources:
      - sets/finalizers
    verbs:
      - update»
`},
	{name: "scaffold marker at the end", text: `rules:
##
## Base operator rules
##
- apiGroups: [a]
  resources: [b]
  verbs: [c]«
- apiGroups: [apps]
  resources: [sets/finalizers]
  verbs: [update]»

# +kubebuilder:scaffold:rules
`},
	{name: "scaffold marker before a rule", text: `rules:
- {apiGroups: [a], resources: [b], verbs: [c]}«
- {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»
#+kubebuilder:scaffold:rules
- {apiGroups: [d], resources: [e], verbs: [f]}
`},
	{name: "indented scaffold marker", text: `rules:
- {apiGroups: [a], resources: [b], verbs: [c]}«
- {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»
  # +kubebuilder:scaffold:rules
`},
	{name: "no rules but the scaffold marker", text: `rules: # none yet«
- apiGroups:
  - apps
  resources:
  - sets/finalizers
  verbs:
  - update»
# +kubebuilder:scaffold:rules
`},
	{name: "null", text: `subjects:
  - a
rules:‹ null› # none«
  - apiGroups:
      - apps
    resources:
      - sets/finalizers
    verbs:
      - update»
kind: Role
`},
	{name: "tilde", text: "rules:‹ ~›«\n- apiGroups:\n  - apps\n  resources:\n  - sets/finalizers\n  verbs:\n  - update»\n"},
	{name: "empty brackets", text: "rules: [«{apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»] # none\n"},
	{name: "empty brackets for two rules", rules: []rbacv1.PolicyRule{sets[0], finalizers("", "pods")}, text: `rules: [«
  {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]},
  {apiGroups: [""], resources: [pods/finalizers], verbs: [update]}»]
`},
	{name: "no key, after a block of text", text: `kind: Role
metadata:
  annotations:
    note: |
      a # b

      # c«
rules:
- apiGroups:
  - apps
  resources:
  - sets/finalizers
  verbs:
  - update»
---
kind: Other
`},
	{name: "flow list", text: "rules: [{apiGroups: [a], resources: [b], verbs: [c]}«, {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»]\n"},
	{name: "flow list with a comment", text: `rules: [
  {apiGroups: [a], resources: [b], verbs: [c]}«,» # b«
  {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»
]
`},
	{name: "flow list with a last comma and a comment", text: `rules: [
  {apiGroups: [a], resources: [b], verbs: [c]}, # b«
  {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]},»
]
`},
	{name: "JSON with tabs", text: strings.ReplaceAll(`{
  "rules": [
    {
      "apiGroups": [
        ""
      ],
      "resources": ["é\"", "b"],
      "verbs": [
        "*"
      ]
    }«,
    {
      "apiGroups": [
        "apps"
      ],
      "resources": ["sets/finalizers"],
      "verbs": [
        "update"
      ]
    }»
  ]
}
`, "  ", "\t")},
	{name: "compact JSON", text: `{"kind":"Rôle \ud83d\ude00\/","rules":[{"verbs":["c"],"apiGroups":["a"],"resources":["b"]}«,{"verbs":["update"],"apiGroups":["apps"],"resources":["sets/finalizers"]}»]}` + "\n"},
	{name: "compact JSON with null", text: `{"kind":"Role","rules":‹null›«[{"apiGroups":["apps"],"resources":["sets/finalizers"],"verbs":["update"]}]»}` + "\n"},
	{name: "JSON with no key", text: `{
  "kind": "Role"«,
  "rules": [
    {
      "apiGroups": [
        "apps"
      ],
      "resources": [
        "sets/finalizers"
      ],
      "verbs": [
        "update"
      ]
    }
  ]»
}
`},
	{name: "empty flow mapping", at: &ruleedit.Target{Path: []string{"rbac", "rules"}},
		text: "rbac: {«rules: [{apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}]»}\n"},
	{name: "item of a List in a later document", at: &ruleedit.Target{Document: 2, Path: []string{"rules"}}, text: `---
# nothing
---
kind: Namespace
...
---
kind: List
items:
- kind: Role
  rules: [{apiGroups: [a], resources: [b], verbs: [c]}]
- kind: Role
  rules:
  - {apiGroups: [a], resources: [b], verbs: [c]}«
  - {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»
- kind: Role
`},
	{name: "a CSV's permissions", at: &ruleedit.Target{Path: []string{"spec", "permissions", "1", "rules"}}, text: `spec:
  permissions:
    - rules: []
    - rules:
        - apiGroups: [a]
          resources: [b]
          verbs: [c]«
        - apiGroups: [apps]
          resources: [sets/finalizers]
          verbs: [update]»
      serviceAccountName: manager
`},
	{name: "a CSV's entry with no key", at: &ruleedit.Target{Path: []string{"clusterPermissions", "0", "rules"}}, text: `clusterPermissions:
- serviceAccountName: manager«
  rules:
  - apiGroups:
    - apps
    resources:
    - sets/finalizers
    verbs:
    - update»
- serviceAccountName: other
`},
	{name: "bare indented list", at: &ruleedit.Target{}, text: `  - apiGroups: [a]
    resources: [b]
    verbs: [c]«
  - apiGroups: [apps]
    resources: [sets/finalizers]
    verbs: [update]»
`},
	{name: "a rule for named objects grants too little", text: `rules:
- {apiGroups: [apps], resources: [sets/finalizers], resourceNames: [one], verbs: [update]}«
- {apiGroups: [apps], resources: [sets/finalizers], verbs: [update]}»
`},
	{name: "granted already", text: "rules: [{apiGroups: ['*'], resources: ['*/finalizers'], verbs: [update]}]\n"},
	{name: "text stays text", rules: []rbacv1.PolicyRule{finalizers("a'b\n- c: {{x}} #", "*")}, text: `rules:
- {apiGroups: ['a'], resources: [b], verbs: [c]}«
- {apiGroups: ["a'b\n- c: {{x}} #"], resources: ['*/finalizers'], verbs: [update]}»
`},
}
