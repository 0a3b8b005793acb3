- id: ownerrbac
  name: ownerrbac
  description: Add the RBAC rules that the operator's owner references need.
  language: golang
  entry: ownerrbac
  args: [--markers]
  files: &sources '(\.(go|ya?ml|json|tpl)|(^|/)(go\.mod|PROJECT))$'
  pass_filenames: false
  require_serial: true
- id: ownerrbac-check
  name: ownerrbac check
  description: Fail if a role lacks a rule that the operator's owner references need.
  language: golang
  entry: ownerrbac check
  files: *sources
  pass_filenames: false
  require_serial: true
