// Package v1 holds the backup API.
// +kubebuilder:object:generate=true
// +groupName=backup.example.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "backup.example.com", Version: "v1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &BackupPolicy{}, &BackupPolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// +kubebuilder:object:root=true

// BackupPolicy asks for regular backups.
type BackupPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupPolicySpec `json:"spec"`
}

// BackupPolicySpec says when to back up, and to where.
type BackupPolicySpec struct {
	// Schedule is in cron's format.
	Schedule string `json:"schedule"`
	// Bucket receives the backups.
	Bucket string `json:"bucket"`
}

// +kubebuilder:object:root=true

// BackupPolicyList is a list of policies.
type BackupPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupPolicy `json:"items"`
}
