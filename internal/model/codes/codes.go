// Package codes is the registry of findings. A line here and a section of explanations.md are all that
// silences, SARIF's rules and docs/findings.md need.
package codes

import "github.com/ownerrbac/ownerrbac/internal/model"

// The commands that compare needs with the project's roles, and those that scan for owner references.
const (
	planning = model.Fix | model.Check | model.Plugin
	scanning = planning | model.Verify | model.Rules
)

// Rules that are missing, and the roles that should hold them.
var (
	MissingFinalizersRule = declare("missing-finalizers-rule", model.Error, planning|model.Verify)
	MissingDeleteRule     = declare("missing-delete-rule", model.Error, planning|model.Verify)
	MissingChartRule      = declare("missing-chart-rule", model.Error, planning|model.Verify)
	ClusterOwnerInRole    = declare("cluster-owner-in-role", model.Error, planning)
	AmbiguousRole         = declare("ambiguous-role", model.Error, planning)
	ProgramWithoutRole    = declare("program-without-role", model.Warning, planning)
	UnreadableInstall     = declare("unreadable-install", model.Warning, planning, unread)
	UnreadRole            = declare("unread-role", model.Warning, planning, unread)
	GrantedByName         = declare("granted-by-name", model.Warning, planning|model.Verify)
	AssumedNamespace      = declare("assumed-namespace", model.Warning, model.Fix)
	MarkerNotWritten      = declare("marker-not-written", model.Warning, model.Fix|model.Plugin)
	RuleWillNotLast       = declare("rule-will-not-last", model.Note, planning)
	UnneededRule          = declare("unneeded-rule", model.Note, model.Explain)
	Added                 = declare("added", model.Note, model.Fix)
)

// Owner references that no rule repairs.
var (
	UnresolvedOwner     = declare("unresolved-owner", model.Error, scanning)
	UnresolvedDependent = declare("unresolved-dependent", model.Note, scanning)
	UnknownOwnerKind    = declare("unknown-owner-kind", model.Error, scanning)
	EmptyOwnerKind      = declare("empty-owner-kind", model.Error, scanning)
	RemovedOwnerVersion = declare("removed-owner-version", model.Warning, scanning)
	NamespacedOwner     = declare("namespaced-owner", model.Warning, scanning)
	InvalidResource     = declare("invalid-resource", model.Error, scanning)
)

// The whole role.
var (
	MissingPermission       = declare("missing-permission", model.Error, planning|model.Verify, whole)
	MissingStrongPermission = declare("missing-strong-permission", model.Error, planning|model.Verify, whole)
	UnresolvedCall          = declare("unresolved-call", model.Warning, scanning|model.Explain, whole, numerous)
	RoleDrift               = declare("role-drift", model.Warning, planning, whole)
	IgnoredMarker           = declare("ignored-marker", model.Warning, planning, whole)
	UnexplainedGrant        = declare("unexplained-grant", model.Note, model.Check|model.Explain, whole, numerous)
	UndecidedGrant          = declare("undecided-grant", model.Note, model.Check|model.Explain, whole, numerous)
)

// Source that was not read, and markers that do nothing.
var (
	UnreadDependency = declare("unread-dependency", model.Warning, scanning, unread)
	UnreadFile       = declare("unread-file", model.Warning, scanning, unread)
	UnreadPackage    = declare("unread-package", model.Note, scanning, unread)
	UnlistedModule   = declare("unlisted-module", model.Warning, scanning, unread)
	NewerGoVersion   = declare("newer-go-version", model.Error, scanning|model.Explain|model.Preflight, unread)
	UnreadCRD        = declare("unread-crd", model.Warning, scanning, unread)
	ScanFailed       = declare("scan-failed", model.Warning, model.Plugin, unread)
	StaleMarker      = declare("stale-marker", model.Warning, scanning)
	UnusedSilence    = declare("unused-silence", model.Warning, planning)
	IdleSilence      = declare("idle-silence", model.Note, model.Preflight|model.Verify)
)

// Helm and Ansible operators.
var (
	UnreadableChart        = declare("unreadable-chart", model.Error, scanning, oncePerPosition, unread)
	MissingChartDependency = declare("missing-chart-dependency", model.Warning, scanning, unread)
	OpenChartKind          = declare("open-chart-kind", model.Note, scanning)
	UnservedChartKind      = declare("unserved-chart-kind", model.Note, scanning)
	UnknownDependentScope  = declare("unknown-dependent-scope", model.Warning, scanning)
	OtherWatchesFile       = declare("other-watches-file", model.Note, scanning, unread)
	AnsibleOperator        = declare("ansible-operator", model.Note, scanning)
	UnreadTasks            = declare("unread-tasks", model.Warning, scanning, unread)
	EmptyWatches           = declare("empty-watches", model.Warning, scanning)
)

// What only a cluster can tell.
var (
	AccountNotFound = declare("account-not-found", model.Warning, model.Verify)
	OwnerNotServed  = declare("owner-not-served", model.Error, model.Verify)
	PluralDiffers   = declare("plural-differs", model.Warning, model.Verify)
)

// The other reasons that a first install fails.
var (
	NotInScheme         = declare("not-in-scheme", model.Error, model.Preflight)
	SchemeTooLate       = declare("scheme-too-late", model.Error, model.Preflight)
	OptionalAPIWatch    = declare("optional-api-watch", model.Error, model.Preflight)
	WatchForbidden      = declare("watch-forbidden", model.Error, model.Preflight)
	BeforeNamespace     = declare("before-namespace", model.Error, model.Preflight)
	BeforeCRD           = declare("before-crd", model.Error, model.Preflight)
	BesideCRD           = declare("beside-crd", model.Warning, model.Preflight)
	UnshippedKind       = declare("unshipped-kind", model.Error, model.Preflight)
	NotAManifest        = declare("not-a-manifest", model.Error, model.Preflight)
	RemovedAPI          = declare("removed-api", model.Error, model.Preflight)
	DeprecatedAPI       = declare("deprecated-api", model.Warning, model.Preflight)
	UnservedAPI         = declare("unserved-api", model.Error, model.Preflight)
	InstallDoesNotBuild = declare("install-does-not-build", model.Error, model.Preflight, unread)
	InstallNotRead      = declare("install-not-read", model.Note, model.Preflight, unread)
	SourceNotRead       = declare("source-not-read", model.Note, model.Preflight, unread)
)
