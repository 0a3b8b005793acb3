package secondary

// The rows follow the callers of Authorize in the registries and admission plugins of Kubernetes 1.38 and of OpenShift's API servers.
// Writes of roles and bindings, and owner references, have their own models.

const (
	admissionGroup    = "admissionregistration.k8s.io"
	certificatesGroup = "certificates.k8s.io"
	coordinationGroup = "coordination.k8s.io"
	rbacGroup         = "rbac.authorization.k8s.io"
	resourceGroup     = "resource.k8s.io"

	buildGroup          = "build.openshift.io"
	imageGroup          = "image.openshift.io"
	openShiftAuthzGroup = "authorization.openshift.io"
	routeGroup          = "route.openshift.io"
)

// resourceType identifies a resource both ways, since a request has either its kind or its plural.
type resourceType struct{ group, kind, plural string }

// trigger selects the requests for which the server makes a check.
type trigger struct {
	types       []resourceType
	subresource string
	verbs       []string
}

// check is one row of the table.
type check struct {
	trigger trigger
	// group and resource are what is authorized. An empty resource is that of the request, with its subresource and names.
	group, resource string
	// verb is what is authorized, and alternativeVerb suffices as well. In both, requestVerb stands for the verb of the request.
	verb, alternativeVerb string
	// clusterWide is set if the check has no namespace.
	clusterWide bool
	// always is set if the server makes the check whatever the object contains.
	always bool
	// fields are the paths of which any one, if the request sets it, makes the server perform the check.
	fields []string
	reason string
}

const requestVerb = "{verb}"

var (
	createVerbs = []string{"create"}
	changeVerbs = []string{"update", "patch"}
	writeVerbs  = []string{"create", "update", "patch"}

	pods           = []resourceType{{"", "Pod", "pods"}}
	services       = []resourceType{{"", "Service", "services"}}
	endpoints      = []resourceType{{"", "Endpoints", "endpoints"}}
	endpointSlices = []resourceType{{"discovery.k8s.io", "EndpointSlice", "endpointslices"}}
	signingRequest = []resourceType{{certificatesGroup, "CertificateSigningRequest", "certificatesigningrequests"}}
	podCertificate = []resourceType{{certificatesGroup, "PodCertificateRequest", "podcertificaterequests"}}
	trustBundles   = []resourceType{{certificatesGroup, "ClusterTrustBundle", "clustertrustbundles"}}
	claims         = []resourceType{{resourceGroup, "ResourceClaim", "resourceclaims"}}
	routes         = []resourceType{{routeGroup, "Route", "routes"}}
	builds         = []resourceType{{buildGroup, "Build", "builds"}, {buildGroup, "BuildConfig", "buildconfigs"}}
	imageImports   = []resourceType{{imageGroup, "ImageStreamImport", "imagestreamimports"}}
	imageStreams   = []resourceType{
		{imageGroup, "ImageStream", "imagestreams"},
		{imageGroup, "ImageStreamTag", "imagestreamtags"},
		{imageGroup, "ImageTag", "imagetags"},
	}

	policies = []resourceType{
		{admissionGroup, "ValidatingAdmissionPolicy", "validatingadmissionpolicies"},
		{admissionGroup, "MutatingAdmissionPolicy", "mutatingadmissionpolicies"},
	}
	policyBindings = []resourceType{
		{admissionGroup, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"},
		{admissionGroup, "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings"},
	}

	// createdOnUpdate are the types whose strategy has AllowCreateOnUpdate.
	createdOnUpdate = []resourceType{
		services[0], endpoints[0], {"", "Event", "events"}, {"events.k8s.io", "Event", "events"}, {"", "LimitRange", "limitranges"},
		{coordinationGroup, "Lease", "leases"}, {coordinationGroup, "LeaseCandidate", "leasecandidates"},
		{"node.k8s.io", "RuntimeClass", "runtimeclasses"},
		{rbacGroup, "Role", "roles"}, {rbacGroup, "RoleBinding", "rolebindings"},
		{rbacGroup, "ClusterRole", "clusterroles"}, {rbacGroup, "ClusterRoleBinding", "clusterrolebindings"},
	}
)

func listChecks() []check {
	checks := []check{
		{trigger: trigger{createdOnUpdate, "", []string{"update"}}, verb: "create", reason: "an update, which creates a missing object"},
		newSignerCheck(trigger{signingRequest, "approval", changeVerbs}, "approve"),
		newSignerCheck(trigger{signingRequest, "status", changeVerbs}, "sign"),
		newSignerCheck(trigger{podCertificate, "status", changeVerbs}, "sign"),
		{
			trigger: trigger{trustBundles, "", writeVerbs}, group: certificatesGroup, resource: signers, verb: "attest", clusterWide: true,
			fields: []string{signerNameField}, reason: "a trust bundle of a signer",
		},
		{
			trigger: trigger{claims, "status", changeVerbs}, group: resourceGroup, resource: "resourceclaims/binding", verb: requestVerb,
			clusterWide: true, fields: []string{"status.allocation", "status.reservedFor"}, reason: "the allocation of a claim",
		},
		{
			trigger: trigger{claims, "status", changeVerbs}, group: resourceGroup, resource: "resourceclaims/driver",
			verb: "associated-node:" + requestVerb, alternativeVerb: "arbitrary-node:" + requestVerb,
			fields: []string{"status.devices"}, reason: "the status of a claim's devices",
		},
	}
	for _, subresource := range []string{"exec", "attach", "portforward"} {
		checks = append(checks, check{
			trigger: trigger{pods, subresource, []string{"get"}}, verb: "create", always: true, reason: "a stream, which also takes create",
		})
	}
	return append(checks, listOpenShiftChecks()...)
}

const (
	signers         = "signers"
	signerNameField = "spec.signerName"
)

func newSignerCheck(trigger trigger, verb string) check {
	return check{
		trigger: trigger, group: certificatesGroup, resource: signers, verb: verb, clusterWide: true, always: true,
		reason: "a change of the " + trigger.subresource + " of a certificate request",
	}
}

func listOpenShiftChecks() []check {
	const customHost, customHostReason = "routes/custom-host", "a route with its own host or certificate"
	checks := []check{
		{
			trigger: trigger{routes, "", createVerbs}, group: routeGroup, resource: customHost, verb: "create", reason: customHostReason,
			fields: []string{
				"spec.host", "spec.tls.certificate", "spec.tls.key", "spec.tls.caCertificate", "spec.tls.destinationCACertificate",
				"spec.tls.externalCertificate.name",
			},
		},
		{trigger: trigger{routes, "", changeVerbs}, group: routeGroup, resource: customHost, verb: "create", reason: customHostReason},
		{trigger: trigger{routes, "", changeVerbs}, group: routeGroup, resource: customHost, verb: "update", reason: customHostReason},
		{
			trigger: trigger{imageStreams, "", writeVerbs}, group: imageGroup, resource: "imagestreams/layers", verb: "get",
			reason: "a tag from another namespace",
		},
		{
			trigger: trigger{imageImports, "", createVerbs}, group: imageGroup, resource: "images", verb: "create", clusterWide: true,
			reason: "an import from any registry",
		},
		{
			trigger: trigger{[]resourceType{{"template.openshift.io", "TemplateInstance", "templateinstances"}}, "", writeVerbs},
			verb:    "assign", reason: "a template instance with another requester",
		},
		{
			trigger: trigger{[]resourceType{{"project.openshift.io", "ProjectRequest", "projectrequests"}}, "", []string{"list"}},
			verb:    "create", reason: "the test whether projects can be requested",
		},
		{
			trigger: trigger{pods, "", writeVerbs}, group: "security.openshift.io", resource: "securitycontextconstraints", verb: "use",
			reason: "the admission of a pod",
		},
		{
			trigger: trigger{services, "", writeVerbs}, group: "network.openshift.io", resource: "service/externalips", verb: "create",
			clusterWide: true, reason: "a service with external IP addresses",
		},
		{
			trigger: trigger{endpoints, "", writeVerbs}, resource: "endpoints/restricted", verb: "create",
			reason: "an address inside the cluster",
		},
		{
			trigger: trigger{endpointSlices, "", writeVerbs}, group: "discovery.k8s.io", resource: "endpointslices/restricted",
			verb: "create", reason: "an address inside the cluster",
		},
	}
	for _, review := range []resourceType{
		{openShiftAuthzGroup, "SubjectAccessReview", "subjectaccessreviews"},
		{openShiftAuthzGroup, "ResourceAccessReview", "resourceaccessreviews"},
	} {
		checks = append(checks, check{
			trigger: trigger{[]resourceType{review}, "", createVerbs}, resource: "local" + review.plural, verb: "create",
			reason: "a review in a namespace",
		})
	}
	// Every authenticated user may use the strategies that have no field here, unless an administrator has revoked that.
	for _, strategy := range []struct {
		name   string
		fields []string
	}{
		{"docker", nil}, {"source", nil}, {"jenkinspipeline", nil}, {"optimizeddocker", nil},
		{"custom", []string{"spec.strategy.customStrategy"}},
	} {
		row := check{group: buildGroup, resource: "builds/" + strategy.name, verb: "create", reason: "the strategy of a build"}
		for _, subresource := range []string{"clone", "instantiate", "instantiatebinary"} {
			row.trigger = trigger{builds, subresource, createVerbs}
			checks = append(checks, row)
		}
		row.trigger, row.fields = trigger{builds, "", writeVerbs}, strategy.fields
		checks = append(checks, row)
	}
	return checks
}
